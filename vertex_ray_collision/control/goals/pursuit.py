"""The one goal that a guard has at a time."""

from collections.abc import Callable

from ..commands import Command, Pose, Positions, Trajectory, Twist, Velocities
from ..joint_limits import JointLimits
from .goal import Goal
from .hand import PoseGoal, TwistGoal
from .joints import PositionGoal, VelocityGoal
from .trajectory import TrajectoryGoal

_GOALS: dict[type, Callable[[JointLimits], Goal]] = {
    Positions: PositionGoal,
    Velocities: VelocityGoal,
    Twist: TwistGoal,
    Pose: PoseGoal,
    Trajectory: TrajectoryGoal,
}


class Pursuit:
    """Keeps a goal for as long as the commands are of its kind."""

    def __init__(self, limits: JointLimits) -> None:
        self._limits = limits
        self._goal: Goal | None = None

    @property
    def of_trajectory(self) -> TrajectoryGoal | None:
        """The goal, if it is a trajectory's."""
        return self._goal if isinstance(self._goal, TrajectoryGoal) else None

    def goal_for(self, command: Command) -> Goal:
        """Returns the goal, aimed at a command over all the robot's joints."""
        kind = _GOALS[type(command)]
        if self._goal is None or type(self._goal) is not kind:
            self._goal = kind(self._limits)
        self._goal.aim(command)
        return self._goal

    def pause(self) -> None:
        """Takes note that the robot brakes. A trajectory keeps its place; all else starts anew."""
        if goal := self.of_trajectory:
            goal.pause()
        else:
            self._goal = None
