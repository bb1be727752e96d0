"""Whether joint_states and TF put the joints in the same places."""

import math
from collections.abc import Mapping

from ..robot.robot import Robot
from .feedback import Feedback
from .jacobians import levers


class Agreement:
    """Compares the joints that stand, since TF lags behind those that move.

    Args:
        tolerance: The metres by which all differences together may move a point of the robot.
    """

    def __init__(self, robot: Robot, feedback: Feedback, tolerance: float) -> None:
        self._kinematics, self._levers = robot.kinematics, levers(robot).tolist()
        self._feedback, self._tolerance = feedback, tolerance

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
            index = self._kinematics.index[joint]
            if self._kinematics.turns[index]:
                offset = math.remainder(offset, math.tau)
            errors[joint] = max(abs(offset) - (high - low) / 2, 0) * self._levers[index]
        return max(errors, key=errors.__getitem__) if sum(errors.values()) > self._tolerance else ""
