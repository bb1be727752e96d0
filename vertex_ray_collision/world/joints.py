"""The robot's joints and base, by TF and by joint_states."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..errors import VertexRayError
from ..robot.joint_states import Reading
from ..robot.kinematics import Kinematics
from ..robot.robot import Robot
from ..values import Floats
from ..wire.cdr import SECOND

VELOCITY_SPAN = SECOND // 20  # over which TF gives a velocity
_AGREEMENT = 0.5  # radians or metres; joint_states that are further from TF are not this robot's


class Start(NamedTuple):
    """The velocities, (joints,), and for each joint the values that it may have."""

    velocities: Floats
    candidates: list[list[float]]


@dataclass(frozen=True, eq=False)
class Joints:
    """What is known of the joints at the node's time `now`.

    Attributes:
        link_poses: The URDF's links that have a fresh pose, with geometry or without.
        flipping_links: Those whose own joint TF gives several values.
        measured: The newest state of each joint that is fresh on joint_states.
        recent_poses: The links `VELOCITY_SPAN` before the newest time that they share, and then.
    """

    link_poses: Mapping[str, Floats] = field(default_factory=dict)
    now: int = 0
    flipping_links: frozenset[str] = frozenset()
    measured: Mapping[str, Reading] = field(default_factory=dict)
    recent_poses: tuple[Mapping[str, Floats], Mapping[str, Floats]] = ({}, {})

    def pose_of(self, link: str) -> Floats:
        """Return a link's pose in the fixed frame, or raise VertexRayError."""
        if link not in self.link_poses:
            raise VertexRayError(f"the link '{link}' has no fresh pose in the fixed frame")
        return self.link_poses[link]

    def by_tf(self, robot: Robot) -> dict[str, float]:
        """Return the values of the joints that TF gives one value."""
        flipping = (it.name for it in robot.description.joints if it.child in self.flipping_links)
        doubted = robot.kinematics.variables_of(flipping)
        values = robot.kinematics.joint_values(self.link_poses)
        return {name: value for name, value in values.items() if name not in doubted}

    def start(self, kinematics: Kinematics, q: Floats, goal: Floats) -> Start:
        """Complete the joint values `q` that TF gives, which show no whole turns.

        A joint's candidates are ordered by their distance from `goal`.
        """
        before, after = map(kinematics.joint_values, self.recent_poses)
        velocities, candidates = np.zeros(len(q)), []
        for i, name in enumerate(kinematics.names):
            period = math.tau if kinematics.turns[i] else math.inf
            if name in before and name in after:  # or else its clock has not moved yet
                velocities[i] = (
                    math.remainder(after[name] - before[name], period) * SECOND / VELOCITY_SPAN
                )
            state, (lower, upper) = self.measured.get(name), kinematics.limits[i]
            if state and abs(off := math.remainder(state.position - q[i], period)) <= _AGREEMENT:
                candidates.append([state.position - off])
                velocities[i] = state.velocity if math.isfinite(state.velocity) else velocities[i]
            elif kinematics.turns[i] and math.isfinite(upper - lower):
                nearest = round((goal[i] - q[i]) / math.tau)
                alike = (q[i] + math.tau * (nearest + turn) for turn in (0, -1, 1, -2, 2))
                candidates.append([value for value in alike if lower <= value <= upper] or [q[i]])
            else:
                candidates.append([q[i]])
        return Start(velocities, candidates)
