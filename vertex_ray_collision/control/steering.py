"""Chooses a velocity near the wanted one that meets the dampers. It proves nothing itself."""

from itertools import compress

import numpy as np

from ..values import Bools, Floats
from .dampers import Dampers
from .floors import Pair
from .joint_limits import JointLimits, stands
from .projection import TOLERANCE, Projector

_MOST_HELP = 1.5  # how much faster the standing joints may go together than the others, to slide


class Steering:
    """Solves one step's quadratic programmes, over the joints that can move."""

    def __init__(self, limits: JointLimits) -> None:
        self._limits, self._projector = limits, Projector()
        self._movable = np.flatnonzero(limits.is_movable)
        self._block = np.ix_(self._movable, self._movable)
        self._ball = np.eye(len(self._movable))
        self._box_rows = np.vstack([self._ball, -self._ball])

    def set_metric(self, metric: Floats) -> None:
        """Takes the matrix, (joints, joints), by which two velocities count as near."""
        self._ball = self._projector.unit_ball(metric[self._block])

    def slow(self, parts: list[Floats], dampers: Dampers) -> tuple[Floats, list[Pair]]:
        """Returns as much of each velocity as the dampers allow, summed, and what holds it."""
        rates, bounds = np.array(parts) @ dampers.gradients.T, np.minimum(dampers.bounds, 0)
        holds = rates < bounds - TOLERANCE
        shares = np.divide(bounds, rates, out=np.ones(rates.shape), where=holds)
        names = dict.fromkeys(compress(dampers.names, holds.sum(axis=0)))
        return shares.min(axis=1, initial=1) @ np.array(parts), list(names)

    def slide(
        self, wanted: Floats, dampers: Dampers, low: Floats, high: Floats, of_joints: bool
    ) -> tuple[Floats, list[Pair]]:
        """Returns what is left of the wanted velocity, and the pairs that take the rest.

        No joint goes faster than the fastest one was asked to. In a command `of_joints`, those that
        were to stand help with a glancing motion, but do not work around what is met head-on.
        """
        fastest, standing = np.abs(wanted).max(), stands(wanted) & of_joints
        low, high = np.maximum(low, -fastest), np.minimum(high, fastest)
        rest = np.zeros(len(wanted))
        velocity, names = self._nearest(wanted, dampers, low, high, rest)
        if _sum(velocity, standing) > _MOST_HELP * _sum(velocity, ~standing) + TOLERANCE:
            low = np.where(standing, np.minimum(wanted, 0), low)
            high = np.where(standing, np.maximum(wanted, 0), high)
            return self._nearest(wanted, dampers, low, high, rest)
        return velocity, names

    def reach(
        self, wanted: Floats, dampers: Dampers, low: Floats, high: Floats, last: Floats, dt: float
    ) -> tuple[Floats, list[Pair]]:
        """Returns the velocity on the way to the wanted one that the joints can have after `dt`."""
        limits = self._limits
        braked, change = limits.braked(last, dt), limits.acceleration * dt
        low = np.maximum(np.minimum(low, braked), last - change)
        high = np.minimum(np.maximum(high, braked), last + change)
        return self._nearest(limits.accelerated(last, wanted, dt), dampers, low, high, braked)

    def _nearest(
        self, target: Floats, dampers: Dampers, low: Floats, high: Floats, fallback: Floats
    ) -> tuple[Floats, list[Pair]]:
        """If the dampers cannot all be met, it is enough to do as well as `fallback`."""
        movable = self._movable
        rows = np.concatenate([dampers.gradients[:, movable], self._box_rows])
        bounds = np.concatenate([dampers.bounds, low[movable], -high[movable]])
        found = self._projector.nearest(target[movable], self._ball, rows, bounds)
        if found is None:
            # Braking must take no longer than it would, or the place of rest moves on.
            time = self._limits.braking_time(fallback)
            if time > 0:
                fastest = np.tile(self._limits.acceleration[movable] * time, 2)
                bounds[-len(fastest) :] = np.maximum(bounds[-len(fastest) :], -fastest)
            eased = np.minimum(bounds, rows @ fallback[movable] - TOLERANCE)
            found = self._projector.nearest(target[movable], self._ball, rows, eased)
        velocity = fallback.copy()
        if found is None:
            weights = bounds - rows @ target[movable]
        else:
            velocity[movable], weights = found
        holding = (pair for pair, w in zip(dampers.names, weights.tolist(), strict=False) if w > 0)
        return np.minimum(np.maximum(velocity, low), high), list(dict.fromkeys(holding))


def _sum(velocity: Floats, joints: Bools) -> float:
    return float(np.abs(velocity) @ joints)
