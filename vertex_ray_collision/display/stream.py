"""Turns whole drawings into the messages that RViz needs.

RViz takes one message a frame, and a slow one drops the others. So a message also carries all that
was due shortly before it, and the newest is enough to bring RViz up to date.
"""

import math
from collections import deque
from typing import Any, NamedTuple

import numpy as np

from ..wire.cdr import SECOND
from ..wire.markers import Action, Marker
from .style import RAYS

# Seconds between repeats of an unchanged marker. Repeats let a dead node's colours expire, and
# refill an RViz that was reset. The rays carry no verdict, so they can wait longer.
_REPEAT, _REPEAT_RAYS = 1.0, 5.0
_REPEATS_PER_LIFETIME = 3
_SLOWEST_FRAME = 0.45  # seconds; an RViz whose frames take no longer misses nothing
_FASTEST_CLOCK = 100.0  # times real time; a faster one has jumped


class _Sent(NamedTuple):
    """A marker, with the real time at which it was last due and the ROS time of its expiry.

    Attributes:
        with_lifetime: The marker as it goes out.
    """

    marker: Marker
    with_lifetime: Marker
    due: float = -math.inf
    expiry: float = math.inf
    lifetime: float = 0.0


class MarkerStream:
    """What has been sent, and when."""

    def __init__(self) -> None:
        self._sent: dict[tuple[str, int], _Sent] = {}
        self._readings: deque[tuple[float, float]] = deque()  # of real time and ROS time

    def changes(
        self,
        drawing: list[Marker],
        now: float,
        period: float,
        everything: bool,
        ros_time: float = 0.0,
    ) -> list[Marker]:
        """Return the next message, which is empty unless something has changed or is due again.

        Args:
            drawing: All that should be on the screen.
            now: Real time, in seconds.
            period: The seconds between calls.
            everything: Whether a new subscriber needs all markers.
            ros_time: The time on which RViz runs lifetimes out, in seconds.
        """
        if self._readings and ros_time < self._readings[-1][1]:  # RViz then clears its view
            self._readings.clear()
            everything = True
        speed = self._clock_speed(now, ros_time)
        old, self._sent = self._sent, {}
        for marker in drawing:
            sent = old.pop((marker.ns, marker.id), None)
            repeat = max(_REPEAT_RAYS if marker.ns == RAYS else _REPEAT, period)
            if (
                everything
                or sent is None
                or not _same(marker, sent.marker)
                or now - sent.due >= repeat - period / 2
                or sent.expiry - ros_time < sent.lifetime / 2  # the clock has sped up
            ):
                lifetime = _REPEATS_PER_LIFETIME * repeat * speed
                with_lifetime = marker._replace(lifetime=int(lifetime * SECOND))
                sent = _Sent(marker, with_lifetime, now, ros_time + lifetime, lifetime)
            self._sent[marker.ns, marker.id] = sent
        for key, sent in old.items():
            if sent.marker.action != Action.DELETE:
                deletion = Marker(*key, sent.marker.frame, action=Action.DELETE)
                self._sent[key] = _Sent(deletion, deletion, now)
            elif now - sent.due <= _SLOWEST_FRAME:
                self._sent[key] = sent
        recent = [sent for sent in self._sent.values() if now - sent.due <= _SLOWEST_FRAME]
        if not any(sent.due == now for sent in recent):
            return []
        return [sent.with_lifetime for sent in recent]

    def _clock_speed(self, now: float, ros_time: float) -> float:
        """Return how many times faster than real time the ROS time has run of late, at least 1."""
        readings = self._readings
        readings.append((now, ros_time))
        while len(readings) > 2 and now - readings[1][0] >= _SLOWEST_FRAME:
            readings.popleft()
        then, ros_then = readings[0]
        if now == then:
            return 1.0
        return min(max((ros_time - ros_then) / (now - then), 1.0), _FASTEST_CLOCK)


def _same(marker: Marker, other: Marker) -> bool:
    return marker is other or all(map(_equal, marker, other))


def _equal(a: Any, b: Any) -> bool:
    return a is b or bool(np.array_equal(a, b) if isinstance(a, np.ndarray) else a == b)
