"""Checks the way that the bodies have taken between two ticks."""

from itertools import pairwise
from typing import NamedTuple

from ..kernel import _native
from ..scene.snapshot import Snapshot
from ..tf.buffer import Buffer
from ..tf.composer import Replaced
from ..tf.flips import Flips
from ..tf.lookup import Located, Lookup, Moment
from ..tf.steps import Place
from ..wire.cdr import SECOND
from .framed_scene import FramedScene

# Within a leg, each mesh's centre goes straight. That is 1.3 mm off the arc of a 1 m arm.
_LONGEST_LEG, _LARGEST_TURN = SECOND // 20, 0.1
_MOST_LEGS = 32

Touches = dict[tuple[str, str], float]  # each pair with the fraction of the way where it began


class _End(NamedTuple):
    """Where a way ended. While `shape` stays equal, nothing but TF's motion has changed."""

    moment: Moment
    located: Located
    snapshot: Snapshot
    builder: object
    shape: object


class Sweeper:
    """Only TF moves things here, so an obstacle that is put elsewhere has taken no way.

    Nor has a frame that jumped: it counts as having been in its new place all along.
    """

    def __init__(self, scene: FramedScene, buffer: Buffer, flips: Flips) -> None:
        self._scene, self._buffer, self._flips = scene, buffer, flips
        self._last: _End | None = None

    def forget(self) -> None:
        """Let the next way start where it ends."""
        self._last = None

    def jumped_frames(self, lookup: Lookup) -> Replaced:
        """Return the newest place of each frame that has jumped since the last sweep's poses."""
        jumps, last, places = self._flips.jumps, self._last, {}
        for frame, stamp in list(jumps.items()):
            history = self._buffer.frames.get(frame) if frame in lookup.crossed else None
            if last and history and history.samples and not last.moment.has_passed(history, stamp):
                places[frame] = Place.of(frame, history.samples[-1])
            else:
                del jumps[frame]
        return places

    def sweep(self, lookup: Lookup, located: Located, end: Snapshot) -> Touches:
        """Return what has touched since the last call. `end` is the scene as just `located`."""
        settings, before, jumped = self._scene.settings, self._last, self.jumped_frames(lookup)
        shape = lookup, self._buffer.version, end.table
        self._last = _End(lookup.moment(), located, end, self._scene.builder, shape)
        corners, self._flips.corners = self._flips.corners, set()
        if not settings.sweeps or before is None:
            return {}
        touches: Touches = {}
        if settings.swept == "true" and before.builder is self._scene.builder:
            touches = end.sweep(before.snapshot)
        if (span := lookup.span_since(before.moment)) is None:
            return touches
        self._flips.corners = {corner for corner in corners if corner > span[1]}
        if before.shape == shape and not jumped:
            start, first = before.located, before.snapshot
        else:
            start = lookup.between(before.moment, span[0], jumped)
            first = self._scene.copy_at(start.poses, start.failures)
        times = _legs(span, corners, 0 if first is end else _largest_turn(start, located))
        views = (lookup.between(before.moment, time, jumped) for time in times[1:-1])
        snapshots = [self._scene.copy_at(view.poses, view.failures) for view in views]
        return _first_touches([first, *snapshots, end], times) | touches


def _largest_turn(start: Located, end: Located) -> float:
    return _native.largest_turn(start.poses, end.poses, [*start.failures, *end.failures])


def _legs(span: tuple[int, int], corners: set[int], turn: float) -> list[int]:
    """Return the times at which the legs start and end."""
    first, last = span
    count = min(max((last - first) // _LONGEST_LEG, int(turn / _LARGEST_TURN)) + 1, _MOST_LEGS)
    if count == 1 and not corners:
        return [first, last]
    even = {first + (last - first) * leg // count for leg in range(count + 1)}
    inner = sorted(corner for corner in corners if first < corner < last)
    return sorted(even.union(inner[:: len(inner) // _MOST_LEGS + 1]))


def _first_touches(snapshots: list[Snapshot], times: list[int]) -> Touches:
    """A pair that touches at the very start was the last tick's to report."""
    touches: Touches = {}
    for (before, after), (start, end) in zip(pairwise(snapshots), pairwise(times), strict=True):
        for pair, fraction in after.sweep(before).items() if after is not before else ():
            time = start - times[0] + fraction * (end - start)
            touches.setdefault(pair, time / (times[-1] - times[0]))
    return {pair: fraction for pair, fraction in touches.items() if fraction > 0}
