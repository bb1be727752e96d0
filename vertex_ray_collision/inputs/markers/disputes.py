"""Notices publishers that keep moving or deleting each other's obstacles."""

import math

import numpy as np

from ...wire.cdr import SECOND
from ...wire.markers import Action, Marker
from ...world.cause import Cause, Doubt
from ..holds import Holds
from ..source import Context
from .obstacles import Obstacle

# One change by another publisher is an update. A second within this time is a dispute; and since
# DELETEALL hits others' obstacles by accident, so is a second of those at any time.
_WINDOW = 5 * SECOND


class Disputes:
    """An obstacle is disputed for a while after each sign, and until someone sends it again."""

    def __init__(self, context: Context, topic: str) -> None:
        self._context, self._topic = context, topic
        self._overruled: dict[tuple[str, frozenset[str]], float] = {}  # until when it is remembered
        self._publishers: dict[str, frozenset[str]] = {}  # of each disputed obstacle
        self._unsettled: dict[str, float] = {}  # the elapsed time when the loser's version expires
        self._holds = Holds()

    def note(self, name: str, old: Obstacle, marker: Marker, publisher: str) -> None:
        """Note a marker that changes or deletes an obstacle that is there."""
        if old.publisher == publisher or _alike(marker, old.marker):
            return
        time, publishers = self._context.time, frozenset([old.publisher, publisher])
        if time.steady <= self._overruled.get((name, publishers), -1):
            self._publishers[name] = publishers
            lifetime = old.marker.lifetime
            self._unsettled[name] = time.elapsed + lifetime if lifetime > 0 else math.inf
            self._holds.note(name, time, self._context.timeout)
        by_accident = marker.action == Action.DELETEALL
        self._overruled[name, publishers] = math.inf if by_accident else time.steady + _WINDOW

    def settle(self, marker: Marker) -> None:
        """Take a marker as the new word on all that it names. Call this ahead of `note`."""
        if marker.action != Action.DELETEALL:
            self._unsettled.pop(f"{marker.ns}/{marker.id}", None)
        for name in list(self._unsettled) if marker.action == Action.DELETEALL else ():
            if marker.ns in ("", name.rpartition("/")[0]):
                del self._unsettled[name]

    def tidy(self) -> None:
        """Forget what is over, and the overrulings among publishers of which one has gone."""
        now = self._context.time.steady
        living = {publisher.id for publisher in self._context.publishers.get(self._topic, ())}
        kept = [
            ((name, publishers), end)
            for (name, publishers), end in self._overruled.items()
            if now <= end < math.inf or (end == math.inf and publishers <= living)
        ]
        self._overruled = dict(kept[-10_000:])
        for name in [name for name in self._publishers if not self._is_disputed(name)]:
            del self._publishers[name]
            self._unsettled.pop(name, None)
        self._holds.tidy(now)

    def causes(self) -> list[Cause]:
        """Return a cause for each disputed obstacle."""
        return [
            Cause(
                Doubt.AMBIGUOUS,
                f"obstacle '{name}'",
                f"two publishers ({self._context.node_names(publishers)}) keep moving or deleting "
                "it; give each its own ns, also in DELETEALL, and send it again",
            )
            for name, publishers in self._publishers.items()
            if self._is_disputed(name)
        ]

    def _is_disputed(self, name: str) -> bool:
        time = self._context.time
        return time.elapsed < self._unsettled.get(name, -1) or self._holds.is_held(
            name, time.steady
        )


def _alike(a: Marker, b: Marker) -> bool:
    fields = "action", "frame", "kind", "pose", "scale", "mesh_resource"
    same_fields = all(getattr(a, field) == getattr(b, field) for field in fields)
    return same_fields and np.array_equal(a.points, b.points)
