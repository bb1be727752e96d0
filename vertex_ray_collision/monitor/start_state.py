"""The joint values and velocities from which a controller would start a trajectory."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..inputs.source import Context
from ..robot.kinematics import Kinematics
from ..tf.lookup import Lookup
from ..values import Floats
from ..wire.cdr import SECOND

_SPAN = SECOND // 20  # over which TF gives a velocity
_AGREEMENT = 0.5  # radians or metres; joint_states that are further from TF are not this robot's


class JointReading(NamedTuple):
    """One joint on joint_states. Its velocity is NaN if the message has none."""

    stamp: int
    position: float
    velocity: float


class Start(NamedTuple):
    """The velocities, (joints,), and for each joint the values that it may have."""

    velocities: Floats
    candidates: list[list[float]]


@dataclass(frozen=True, eq=False)
class RecentMotion:
    """How the robot has just moved.

    Attributes:
        before: The links' poses a moment before those in `after`.
        now: The node's time.
        fresh_after: A joint state with an older stamp is stale.
        measured: The newest state of each joint on joint_states.
    """

    before: Mapping[str, Floats]
    after: Mapping[str, Floats]
    now: int
    fresh_after: int
    measured: Mapping[str, JointReading] = field(default_factory=dict)

    @staticmethod
    def of(context: Context) -> RecentMotion:
        """Look the links up at the newest time that they share, and a moment before."""
        frames, now = context.scene.link_frames, context.time.now
        root = next(iter(frames.values()), "")
        lookup = Lookup(context.buffer, root, list(frames.values()))
        newest = lookup.locate(now, context.longest_age)
        earlier = newest if newest.stamp is None else lookup.at(newest.stamp - _SPAN)
        before, after = (
            {link: found.poses[row] for row, link in enumerate(frames) if row not in found.gaps}
            for found in (earlier, newest)
        )
        return RecentMotion(before, after, now, now - context.longest_age)

    def start(self, kinematics: Kinematics, q: Floats, goal: Floats) -> Start:
        """Complete the joint values `q` that TF gives, which show no whole turns.

        A joint's candidates are ordered by their distance from `goal`.
        """
        before, after = kinematics.joint_values(self.before), kinematics.joint_values(self.after)
        velocities, candidates = np.zeros(len(q)), []
        for i, name in enumerate(kinematics.names):
            period = math.tau if kinematics.turns[i] else math.inf
            if name in before and name in after:  # or else its clock has not moved yet
                velocities[i] = math.remainder(after[name] - before[name], period) * SECOND / _SPAN
            state, (lower, upper) = self.measured.get(name), kinematics.limits[i]
            if state and self._is_usable(state, q[i], period):
                candidates.append([state.position - math.remainder(state.position - q[i], period)])
                velocities[i] = state.velocity if math.isfinite(state.velocity) else velocities[i]
            elif kinematics.turns[i] and math.isfinite(upper - lower):
                nearest = round((goal[i] - q[i]) / math.tau)
                alike = (q[i] + math.tau * (nearest + turn) for turn in (0, -1, 1, -2, 2))
                candidates.append([value for value in alike if lower <= value <= upper] or [q[i]])
            else:
                candidates.append([q[i]])
        return Start(velocities, candidates)

    def _is_usable(self, state: JointReading, by_tf: float, period: float) -> bool:
        if state.stamp < self.fresh_after or not math.isfinite(state.position):
            return False
        return abs(math.remainder(state.position - by_tf, period)) <= _AGREEMENT
