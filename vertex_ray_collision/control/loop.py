"""The guard between a commander and a controller, with every fault ending at rest.

It reads no clock and knows no ROS. Times are steady seconds, handed in.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..errors import VertexRayError, explain, listed
from ..scene.snapshot import Snapshot
from ..values import Floats
from .agreement import Agreement
from .commands import Commands
from .feedback import Feedback
from .floors import Pair
from .guard import STOPPED, Step
from .options import POSITION, LoopOptions
from .session import Session

SHUTTING_DOWN = "the node is shutting down"
_COMPARISON_PERIOD = 0.2  # seconds; working out the joint values from TF is slow
_LOST_SECONDS = 1.0  # of stale joint states, after which the robot may be anywhere


@dataclass(frozen=True, eq=False)
class Sight:
    """The scene for the guard, or why there is none.

    Attributes:
        scene: It is complete, and takes joint values.
        expires: The time at which it goes stale.
        others: The joints that are not guarded but move a body, with their values by TF if known.
        by_tf: Works out the values of all joints that TF gives.
    """

    scene: Snapshot | None = None
    problem: str = "the scene is unknown: it has not been checked yet"
    expires: float = -math.inf
    others: Mapping[str, float | None] = field(default_factory=dict)
    by_tf: Callable[[], Mapping[str, float]] = dict


class Cycle(NamedTuple):
    """What one cycle gives.

    Attributes:
        output: The command for the controller, in the order of `joints`. None means to send none.
        step: What the guard did, over all the robot's joints, if it has started.
        wanted: The velocities that were asked of it, likewise, if any were.
        is_fault: Whether it is stopped by something other than a commander's silence or a pair.
    """

    output: Floats | None
    state: str
    reason: str
    names: tuple[Pair, ...] = ()
    step: Step | None = None
    wanted: Floats | None = None
    is_fault: bool = False


class GuardLoop:
    """Give it inputs through `commands`, `feedback` and `sight`, and call `cycle` at the rate.

    Attributes:
        sight: Another thread may replace it at any time.
    """

    def __init__(self, options: LoopOptions) -> None:
        self.commands = Commands(len(options.joints), options.command_timeout)
        self.feedback = Feedback(options.joints, options.joint_states_timeout)
        self.sight = Sight()
        self._options = options
        self._session: Session | None = None
        self._agreement: Agreement | None = None  # for the session's robot
        self._comparison = "", -math.inf  # the disagreement, and when to look again
        self._last_cycle: float | None = None
        self._last_measured = -math.inf
        self._release: Floats | None = None  # sent once, so that a blocked robot stops pushing
        self._needs_command = False  # to start again; the first start needs none
        self._failure = "", -math.inf  # the reason, and until when it holds
        self._is_closing = False

    @property
    def is_at_rest(self) -> bool:
        """Whether the last command was to stand still."""
        return self._session is None or not self._session.velocity.any()

    def close(self) -> None:
        """Brakes for good. Keep cycling until `is_at_rest`."""
        self._is_closing = True

    def fail(self, error: Exception, now: float) -> None:
        """Stops the robot for a second, because of an exception here or in a layer around."""
        self._failure = f"the guard failed ({explain(error)}); please report this", now + 1

    def cycle(self, now: float) -> Cycle:
        """Returns what to command until the next cycle."""
        dt = self._duration(now)
        try:
            return self._cycle(self.sight, now, dt)
        except Exception as error:
            self.fail(error, now)
            return self._stop(self._failure[0], dt)

    def _duration(self, now: float) -> float:
        """Positions advance evenly however late they are; a velocity acts for the real time."""
        period, last, self._last_cycle = 1 / self._options.rate, self._last_cycle, now
        if self._options.output == POSITION or last is None:
            return period
        return min(max(now - last, period / 10), period + self._options.timeout)

    def _cycle(self, sight: Sight, now: float, dt: float) -> Cycle:
        measured = self.feedback.take(now)
        if measured is not None:
            self._last_measured = now
            if self._session:
                self._session.observe(measured)
        self._end_session_if_due(sight, now)
        problem = self._problem(sight, now)
        if self._session is None and not problem:
            problem = self._start(sight, now)
        problem = problem or self._compare_with_tf(sight, now)
        problem = problem or self._take_others(sight, now) or self.commands.problem(now)
        if problem or self._session is None or sight.scene is None:
            return self._stop(problem, dt)
        self._session.guard.scene = sight.scene
        is_position = self._options.input == POSITION
        command = self.commands.interpolated(now + dt) if is_position else self.commands.newest
        wanted = self._session.wanted(command, dt)
        step = self._session.advance(wanted, dt)
        return Cycle(self._output(), step.state, step.reason, tuple(step.names), step, wanted)

    def _problem(self, sight: Sight, now: float) -> str:
        """Returns the first fault that forbids any motion, apart from those of the commands."""
        if self._is_closing:
            return SHUTTING_DOWN
        if now < self._failure[1]:
            return self._failure[0]
        if problem := self.feedback.problem(now):
            return problem
        if sight.scene is None:
            return sight.problem
        if now > sight.expires:
            return "the scene is unknown: the last check is stale; raise rate, or tf_timeout"
        if self._session and self._session.robot is not sight.scene.robot:
            return "the robot's description has changed"
        return self._session.strays if self._session else ""

    def _end_session_if_due(self, sight: Sight, now: float) -> None:
        if (session := self._session) is None or not self.is_at_rest:
            return
        is_replaced = sight.scene is not None and sight.scene.robot is not session.robot
        is_lost = now - self._last_measured > self._options.joint_states_timeout + _LOST_SECONDS
        if is_replaced or is_lost or (session.strays and self._commander_pauses(now)):
            self._session, self._needs_command = None, True
            if session.strays and not self.feedback.problem(now) and self.feedback.is_still():
                self._release = session.last_passed()

    def _commander_pauses(self, now: float) -> bool:
        asks_for_rest = self._options.input != POSITION and not self.commands.newest.any()
        return asks_for_rest or self.commands.is_silent(now)

    def _start(self, sight: Sight, now: float) -> str:
        """Starts from where the robot stands, or returns why not.

        After it has strayed, this waits for a command to move. A robot that sags would otherwise
        be sent to where it has sagged to, again and again.
        """
        if self._needs_command and self._commander_pauses(now):
            return self.commands.problem(now) or "it waits for a command to move"
        if not self.feedback.is_still() or sight.scene is None:
            return (
                "the robot moves, or two publishers of joint_states disagree; it must stand still"
            )
        measured = np.array([self.feedback.value(joint, now) for joint in self._options.joints])
        try:
            session = Session(sight.scene, self._options, measured)
        except VertexRayError as error:
            return str(error)
        self._agreement = Agreement(session.robot, self.feedback, self._options.margin / 2)
        if problem := self._disagreement(sight, now, self._options.max_deviation):
            return problem
        self._session = session
        return ""

    def _compare_with_tf(self, sight: Sight, now: float) -> str:
        """Returns the disagreement that was last found, and looks for one from time to time."""
        if now >= self._comparison[1]:
            self._comparison = self._disagreement(sight, now), now + _COMPARISON_PERIOD
        return self._comparison[0]

    def _disagreement(self, sight: Sight, now: float, lag: float = math.inf) -> str:
        assert self._agreement is not None
        used = {*self._options.joints, *sight.others}
        by_tf = {joint: value for joint, value in sight.by_tf().items() if joint in used}
        joint = self._agreement.contradicted(by_tf, now, lag)
        return joint and f"joint_states and TF disagree about {joint}; are both of this robot?"

    def _take_others(self, sight: Sight, now: float) -> str:
        """Puts the joints that are not guarded where they are measured, or returns why not."""
        assert self._session is not None
        index, lost = self._session.robot.kinematics.index, []
        for joint, by_tf in sight.others.items():
            value = self.feedback.value(joint, now)
            if value is None and (value := by_tf) is None:
                lost.append(joint)
            else:
                self._session.q[index[joint]] = value
        return f"neither joint_states nor TF gives {listed(lost, 3)}" if lost else ""

    def _stop(self, reason: str, dt: float) -> Cycle:
        step = self._session.advance(None, dt) if self._session else None
        is_idle = reason.startswith("no command") or reason == SHUTTING_DOWN
        return Cycle(self._output(), STOPPED, reason, (), step, is_fault=not is_idle)

    def _output(self) -> Floats | None:
        """No position is sent that the robot is not near: a controller would jump to it."""
        session = self._session
        if self._options.output != POSITION:
            count = len(self._options.joints)
            return session.velocity[session.guarded] if session else np.zeros(count)
        release, self._release = self._release, None
        if session is None or (session.strays and self.is_at_rest):
            return release
        return session.q[session.guarded]
