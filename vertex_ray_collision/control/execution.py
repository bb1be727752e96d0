"""A trajectory whose commander waits for a result, as with FollowJointTrajectory."""

import enum
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..errors import VertexRayError
from ..scene.trajectory import short_way
from ..values import Floats
from .commands import Trajectory, WrongJointsError, WrongStampError
from .joint_limits import JointLimits
from .safety_filter import SafetyFilter
from .tracking import NOISE, STILL_TIME

_PASSING_TIME = 0.05  # seconds for which a robot that swings through its goal may seem to be there
_PATIENCE = 1.0  # seconds after which a still robot is known to stay outside a tolerance


class Code(enum.IntEnum):
    """As control_msgs numbers them."""

    SUCCESSFUL = 0
    INVALID_GOAL = -1
    INVALID_JOINTS = -2
    OLD_HEADER_TIMESTAMP = -3
    PATH_TOLERANCE_VIOLATED = -4
    GOAL_TOLERANCE_VIOLATED = -5


class Result(NamedTuple):
    """How an execution has ended."""

    code: Code
    reason: str = ""


class ExecutionStatus(NamedTuple):
    """How an execution stands. The arrays are over the trajectory's joints.

    Attributes:
        place: The seconds of the trajectory that are behind.
    """

    place: float
    position: Floats
    velocity: Floats
    measured: Floats


@dataclass(eq=False)
class Execution:
    """The guard's thread writes `status` and `result`, and the commander's `is_cancelled`.

    Attributes:
        path_tolerance, goal_tolerance: How far some joints may be from their commands.
        time_tolerance: The seconds by which it may end late.
    """

    trajectory: Trajectory
    path_tolerance: Mapping[str, float] = field(default_factory=dict)
    goal_tolerance: Mapping[str, float] = field(default_factory=dict)
    time_tolerance: float = math.inf
    is_cancelled: bool = False
    status: ExecutionStatus | None = None
    result: Result | None = None
    _deadline: float = math.inf
    _commanded: float = math.inf  # when the commands reached the last point
    _hindrance: str = ""

    def begin(self, limits: JointLimits, now: float) -> None:
        """Raises VertexRayError unless a guard with these limits can run it."""
        trajectory = self.trajectory
        trajectory.check(limits)
        for name in {*self.path_tolerance, *self.goal_tolerance} - {*trajectory.joints}:
            raise WrongJointsError(f"a tolerance names {name}, which the trajectory does not")
        self._deadline = now + trajectory.spline.times[-1] - trajectory.age + self.time_tolerance

    def check_start(self, limits: JointLimits, places: Sequence[Floats], room: Floats) -> None:
        """Raises VertexRayError if its first point is due at once, and elsewhere.

        Args:
            places: Where the robot is measured, and where it is commanded.
            room: How far from those that point may be.
        """
        trajectory, spline, joints = self.trajectory, self.trajectory.spline, self._columns(limits)
        if spline.times[0] > trajectory.age:
            return
        own, is_endless = np.array(places)[:, joints], np.isinf(limits.upper) & limits.turns_fully
        starts = spline.at(np.array([0, trajectory.age]))
        starts = short_way(starts, own[0], is_endless[joints])
        off = np.maximum(own.min(axis=0) - starts.max(axis=0), starts.min(axis=0) - own.max(axis=0))
        for column in np.flatnonzero(off > room[joints]).tolist():
            raise VertexRayError(
                f"the trajectory starts elsewhere: {trajectory.joints[column]} is at "
                f"{own[0, column]:.4g}, not {starts[0, column]:.4g}; plan from where the robot is"
            )

    def refuse(self, error: VertexRayError) -> None:
        """Ends it before it has begun."""
        codes = {WrongJointsError: Code.INVALID_JOINTS, WrongStampError: Code.OLD_HEADER_TIMESTAMP}
        self.end(codes.get(type(error), Code.INVALID_GOAL), str(error))

    def end(self, code: Code, reason: str = "") -> None:
        """Gives it its result, unless it has one."""
        self.result = self.result or Result(code, reason)

    def review(self, safety: SafetyFilter, place: float, is_commanded: bool, now: float) -> None:
        """Reports on a step, and ends it if the robot has arrived or strayed.

        Args:
            is_commanded: Whether the commands have reached the last point.
        """
        tracking, joints = safety.tracking, self._columns(safety.limits)
        position, measured = tracking.position[joints], tracking.measured[joints]
        self.status = ExecutionStatus(place, position, tracking.velocity[joints], measured)
        if not is_commanded:
            self._commanded = math.inf
            if reason := self._violation(measured - tracking.sent_to[joints], self.path_tolerance):
                self.end(Code.PATH_TOLERANCE_VIOLATED, reason)
            return
        self._commanded = min(self._commanded, now)
        still_time = min(tracking.still_time, now - self._commanded)
        # While the robot moves, what seems to be its sag may be lag, so that is not allowed for.
        left = np.abs(tracking.measured - tracking.sent_to) / safety.limits.scale
        has_swung_out = tracking.still_time > _PASSING_TIME or now - self._commanded > _PATIENCE
        is_there = left.max() < NOISE and has_swung_out  # noisy joints never seem to stand
        has_stopped = still_time > STILL_TIME and not safety.blockage.is_arm_away(tracking)
        if safety.blockage.holds_arm or not (is_there or has_stopped):
            return
        end = short_way(
            self.trajectory.spline.last_position, position, safety.limits.turns_fully[joints]
        )
        if not (reason := self._violation(measured - end, self.goal_tolerance)):
            self.end(Code.SUCCESSFUL)
        elif still_time > _PATIENCE:
            self.end(Code.GOAL_TOLERANCE_VIOLATED, reason)

    def mind_the_time(self, now: float, hindrance: str, is_at_rest: bool) -> None:
        """Ends it if it is overdue, with what has last stopped it, or else first slowed it."""
        was_in_time = self._commanded + self.time_tolerance / 2 < self._deadline
        if was_in_time or (hindrance and (is_at_rest or not self._hindrance)):
            self._hindrance = hindrance
        if now > self._deadline:
            cause = self._hindrance or "the robot lags behind its commands"
            self.end(
                Code.GOAL_TOLERANCE_VIOLATED, f"it is over {self.time_tolerance:g} s late: {cause}"
            )

    def _columns(self, limits: JointLimits) -> list[int]:
        return [limits.names.index(name) for name in self.trajectory.joints]

    def _violation(self, off: Floats, tolerances: Mapping[str, float]) -> str:
        for name, error in zip(self.trajectory.joints, np.abs(off).tolist(), strict=True):
            if error > tolerances.get(name, math.inf):
                return f"{name} is {error:.4g} off, and its tolerance is {tolerances[name]:g}"
        return ""
