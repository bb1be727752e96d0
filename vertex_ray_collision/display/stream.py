"""Turns whole drawings into the changes that RViz needs."""

import numpy as np

from ..wire.cdr import SECOND
from ..wire.markers import Action, Marker
from .drawing import RAYS

# Seconds between repeats of an unchanged marker. Repeats let a dead node's colours expire, and
# mend an RViz that was reset. The rays carry no verdict, so they can wait longer.
_REPEAT, _REPEAT_RAYS = 1.0, 5.0
_REPEATS_PER_LIFETIME = 3


class MarkerStream:
    """What has been sent, and when."""

    def __init__(self) -> None:
        self._sent: dict[tuple[str, int], tuple[Marker, float]] = {}

    def changes(
        self, drawing: list[Marker], now: float, period: float, everything: bool
    ) -> list[Marker]:
        """What is new, changed, gone or due again. `period` is the time between calls."""
        old, self._sent = self._sent, {}
        result = []
        for marker in drawing:
            key = marker.ns, marker.id
            before, sent_at = old.pop(key, (None, now))
            repeat = max(_REPEAT_RAYS if marker.ns == RAYS else _REPEAT, period)
            if everything or not _same(marker, before) or now - sent_at >= repeat - period / 2:
                lifetime = int(_REPEATS_PER_LIFETIME * repeat * SECOND)
                result.append(marker._replace(lifetime=lifetime))
                sent_at = now
            self._sent[key] = marker, sent_at
        gone = (Marker(m.ns, m.id, m.frame, m.kind, Action.DELETE) for m, _ in old.values())
        return [*result, *gone]


def _same(marker: Marker, other: Marker | None) -> bool:
    if other is None or marker.points is not other.points:
        return False
    return marker is other or all(
        a == b for a, b in zip(marker, other, strict=True) if not isinstance(a, np.ndarray)
    )
