"""Chooses a velocity near the wanted one that meets the dampers. It proves nothing itself."""

import numpy as np

from ..kernel import _native
from ..values import Floats
from .floors import Pair
from .goals.goal import Wish
from .situation import Situation


class Steering(_native.Steering):
    """Chooses the slide before the acceleration, so that it is the same at any rate."""

    def steer(
        self, now: Situation, wish: Wish, wanted: Floats, dampers: _native.Dampers
    ) -> tuple[Floats, list[Pair]]:
        """Returns a velocity that the joints can have after this step, and the pairs that hold it.

        Args:
            wanted: The wish's velocity, within the joints' limits.
        """
        jacobians, last = now.jacobians, now.tracking.velocity
        speed = max(map(abs, wish.velocity.tolist()))
        way = speed * now.limits.braking_time(wish.velocity) / 2
        jacobians.place(now.scene.base, now.tracking.position)
        self._begin(
            now, wanted, jacobians.metric_of(wish.link, way) if wish.link else jacobians.metric(way)
        )
        if wish.slides:
            sliding, holding = self._slide(wanted, dampers, of_joints=not wish.link)
        else:
            back = wish.correction * np.abs(wanted).max() / max(speed, 1e-12)
            sliding, holding = self._slow(np.array([wanted - back, back + 0 * wanted]), dampers)
        target = now.limits.accelerated(last, sliding, now.dt)
        velocity, more = self._nearest(target, dampers, self._reachable(last, now.dt))
        return velocity, list(dict.fromkeys(holding + more))

    def _slide(
        self, wanted: Floats, dampers: _native.Dampers, of_joints: bool
    ) -> tuple[Floats, list[Pair]]:
        """In a command `of_joints`, those that were to stand help only with a glancing motion."""
        velocity, names = self._nearest(wanted, dampers, self._sliding(wanted, True))
        if of_joints and self._works_around(velocity, wanted):
            return self._nearest(wanted, dampers, self._sliding(wanted, False))
        return velocity, names
