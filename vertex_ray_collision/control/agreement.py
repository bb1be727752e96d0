"""Whether joint_states and TF put the joints in the same places."""

import math
from collections.abc import Mapping

from ..robot.misfit import reaches
from ..robot.robot import Robot
from .feedback import Feedback


class Agreement:
    """Compares the joints that stand, since TF lags behind those that move.

    Args:
        tolerance: The metres by which all differences together may move a point of the robot.
    """

    def __init__(self, robot: Robot, feedback: Feedback, tolerance: float) -> None:
        kinematics, reach_of = robot.kinematics, reaches(robot)
        self._feedback, self._tolerance = feedback, tolerance
        self._levers = {  # of the joints that turn
            name: reach_of[joint.child]
            for joint in robot.description.joints
            for name in kinematics.variables_of([joint.name])
            if kinematics.turns[kinematics.index[name]]
        }

    def contradicted(self, by_tf: Mapping[str, float], now: float, lag: float = math.inf) -> str:
        """Returns the joint that differs most if they disagree, and else nothing.

        TF may have any value that a joint has had lately, up to `lag` radians or metres away.
        """
        errors = {}
        for joint, value in by_tf.items():
            measured = self._feedback.value(joint, now)
            if measured is None or not self._feedback.stands(joint):
                continue
            low, high = self._feedback.recent_range(joint)
            low, high = max(low, measured - lag), min(high, measured + lag)
            offset = value - (low + high) / 2
            if joint in self._levers:
                offset = math.remainder(offset, math.tau)
            errors[joint] = max(abs(offset) - (high - low) / 2, 0) * self._levers.get(joint, 1.0)
        return max(errors, key=errors.__getitem__) if sum(errors.values()) > self._tolerance else ""
