"""The commander's last word, whether it may be followed, and what came of it."""

import math

import numpy as np

from .cadence import Cadence
from .commands import Command, Positions, Trajectory
from .execution import Code, Execution
from .goals.trajectory import TrajectoryGoal
from .safety_filter import SafetyFilter


class Commander:
    """Keeps the newest command. A bad one stops the robot for as long as silence would take to.

    Args:
        timeout: The seconds after which a command is stale, if the user says so.

    Attributes:
        lasts: Whether the newest is a trajectory that has not been run to its end.
        execution: The one that has no result yet.
    """

    def __init__(self, timeout: float | None) -> None:
        self.newest: Command | None = None
        self.lasts = False
        self._cadence = Cadence(timeout)
        self._fault, self._rejected = "", -math.inf
        self._deaf_until = -math.inf
        self.execution: Execution | None = None

    def receive(self, command: Command, now: float) -> None:
        """Takes one command."""
        last = None if self.is_silent(now) else self.newest
        if isinstance(command, Positions) and isinstance(last, Positions):
            command = Positions(np.where(np.isnan(command.values), last.values, command.values))
        if now >= self._deaf_until or isinstance(command, Trajectory):
            self.newest, self.lasts = command, isinstance(command, Trajectory)
            self._cadence.note(now)

    def reject(self, fault: str, now: float) -> None:
        """Takes note of a bad command. It ends a trajectory, as a good one would."""
        self._fault, self._rejected, self.lasts = f"bad command: {fault}", now, False

    def drop(self) -> None:
        """Forgets the newest command."""
        self.newest, self.lasts = None, False

    def execute(self, execution: Execution, now: float) -> None:
        """Takes a trajectory whose commander waits for the result."""
        self.end_trajectory("a new goal has replaced it")
        self.receive(execution.trajectory, now)
        self.execution = execution

    def end_trajectory(self, reason: str) -> None:
        """Forgets the newest command if it would last, and tells whoever waits for a result."""
        if self.execution:
            self.execution.end(Code.INVALID_GOAL, reason)
            self.execution = None
        if self.lasts:
            self.drop()

    def note_progress(self, safety: SafetyFilter, goal: TrajectoryGoal, now: float) -> None:
        """Follows each step of a robot that has begun the newest trajectory."""
        # A blockage takes the commands back, and velocities may turn out to have led elsewhere.
        may_have_left = safety.blockage.holds_arm or safety.tracking.drifts
        resumes = self.execution is not None and may_have_left
        is_commanded = goal.progress(safety.tracking, resumes) == 1
        if self.execution and self.execution.trajectory is self.newest:
            self.execution.review(safety, goal.place, is_commanded, now)
        elif is_commanded:
            self.lasts = False

    def review(self, hindrance: str, is_at_rest: bool, now: float) -> None:
        """Ends each cycle. It gives the execution its result, if it is time to."""
        if (execution := self.execution) is None:
            return
        is_newest = self.lasts and self.newest is execution.trajectory
        if execution.is_cancelled:
            if not is_newest and (is_at_rest or self.newest):
                execution.end(Code.SUCCESSFUL, "it was cancelled")
        elif is_newest:
            execution.mind_the_time(now, hindrance, is_at_rest)
        else:
            execution.end(Code.INVALID_GOAL, hindrance or "another command has replaced it")
        if self.newest is execution.trajectory and (execution.result or execution.is_cancelled):
            self.drop()
        if execution.result:
            self.execution = None

    def expire(self, until: float) -> None:
        """Drops the commands up to that time, since they may be old. A trajectory does not age."""
        self._deaf_until = until
        self._cadence.last = self._rejected = -math.inf

    def fault(self, now: float) -> str:
        """Returns what was wrong with a recent command, or with the last one, if anything."""
        is_recent = now - self._rejected <= self._cadence.timeout
        return self._fault if is_recent or self._rejected > self._cadence.last else ""

    def is_silent(self, now: float) -> bool:
        """Returns whether there is nothing to follow."""
        is_stale = self.age(now) > self._cadence.timeout
        return self.newest is None or (is_stale and not self.lasts)

    def explain_silence(self, now: float) -> str:
        """Returns why there is nothing to follow."""
        if now < self._deaf_until + self._cadence.timeout:
            return "the guard has stalled, and awaits a fresh command; is the computer overloaded?"
        return "no command has come lately"

    def age(self, now: float) -> float:
        """Returns the seconds since the newest command came."""
        return now - self._cadence.last
