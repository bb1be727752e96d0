"""Detects frames that two publishers keep giving different places.

A second publisher shows as an outlier: a transform far from both its neighbours in time, while
those are close to each other. A step, as when a driver restarts, has no such shape. How far is far
depends on what the middleware tells. Two known publishers must agree closely. Otherwise the outlier
must stand out from the frame's own noise and, unless its stamp is out of order, come again at the
same place.
"""

from bisect import bisect_left
from collections.abc import Callable, Collection, Sequence
from math import dist
from typing import NamedTuple

import numpy as np

from ..values import Floats
from ..wire.cdr import SECOND
from .history import History, Sample

# Differences are in metres, with a turn counted as the way of a point half a metre out.
_AGREEMENT = 0.002  # between two known publishers
_FASTEST, _ACCELERATION = 3.0, 10.0  # m/s and m/s², of what lies between their samples
_SMALLEST_OUTLIER = 0.02
SMALL_STEP = _SMALLEST_OUTLIER / 2**0.5  # in a transform's seven numbers; it makes no outlier
_TIMES_THE_NOISE = 20
_RECENT_SAMPLES = 32
_ENOUGH_SAMPLES = 12  # to tell noise from motion
_SAMPLES_OF_A_STREAM = 5  # among the recent ones, that show a relay to carry two publishers
_QUICKEST_RESTART = SECOND // 20  # a new publisher that follows sooner is a second one
_OTHER_CLOCK = SECOND  # before the whole history
_REPEAT_WINDOW = 5 * SECOND // 2
_OTHER_PARENT = 1e6  # the difference between transforms that name different parents


class Conflict(NamedTuple):
    """A frame, and the publishers that disagree about it, as far as they are known."""

    frame: str
    publishers: frozenset[str]


def differences(frames: Sequence[str], a: Sample, b: Sample) -> Floats:
    """Return how far apart two samples put each of the frames, relative to its parent."""
    if len(frames) == 1:
        return np.array([_difference(frames[0], a, b)])
    first, second = _rows(frames, a), _rows(frames, b)
    shift = np.linalg.norm(first[:, :3] - second[:, :3], axis=1)
    sign = np.copysign(1, (first[:, 3:] * second[:, 3:]).sum(axis=1, keepdims=True))
    result: Floats = shift + np.linalg.norm(first[:, 3:] - sign * second[:, 3:], axis=1)
    if a.names is not b.names:
        result[[a.names.parent_of(f) != b.names.parent_of(f) for f in frames]] = _OTHER_PARENT
    return result


class MovingConflicts:
    """Inspects each moving transform before it is stored. `steady` gives monotonic nanoseconds."""

    def __init__(self, steady: Callable[[], int]) -> None:
        self._steady = steady
        self._outliers: dict[str, list[tuple[int, Sample]]] = {}  # the last two of each frame

    def find(
        self, frames: Sequence[str], history: History, stamp: int, sample: Sample, latest: int
    ) -> list[Conflict]:
        """Return the conflicts that a new sample shows among frames that share one history.

        `latest` is the latest stamp that the buffer takes.
        """
        if history.static or not history.samples:
            return []
        samples = history.samples
        if not history.stamps[0] - _OTHER_CLOCK <= stamp <= latest:
            return _on_another_clock(frames, history, sample)
        if not history.is_superseded_by(stamp):
            return self._late(frames, history, stamp, sample)
        last = samples[-1]
        if _are_near(frames, last, sample):
            return []
        if last.publisher != sample.publisher:
            if stamp == history.stamps[-1]:
                return _between_publishers(frames, sample, last, sample, 0)
            if (own := _last_from(sample.publisher, history, len(samples))) is not None:
                bend = _bend(frames, history, own, stamp)
                return _between_publishers(frames, samples[own], last, sample, bend)
            if (gap := stamp - history.stamps[-1]) < _QUICKEST_RESTART:
                return _between_publishers(frames, sample, last, sample, _FASTEST * gap / SECOND)
        elif stamp == history.stamps[-1]:
            if not sample.publisher:
                return self._repeated(_beyond_noise(frames, history, sample, last, sample), last)
        elif len(samples) > 1:
            outliers = _beyond_noise(frames, history, samples[-2], last, sample)
            conflicts = self._repeated(outliers, last)
            if sample.publisher:  # one publisher has its outliers, but it may be a relay
                return [c for c in conflicts if _is_stream(c.frame, history, outliers[c.frame])]
            return conflicts
        return []

    def tidy(self) -> None:
        """Forget the outliers that are too old to be repeated."""
        since = self._steady() - _REPEAT_WINDOW
        self._outliers = {f: seen for f, seen in self._outliers.items() if seen[-1][0] >= since}

    def _late(
        self, frames: Sequence[str], history: History, stamp: int, sample: Sample
    ) -> list[Conflict]:
        at = bisect_left(history.stamps, stamp)
        after = history.samples[at]
        if _are_near(frames, sample, after):
            return []
        own = None if history.stamps[at] == stamp else _last_from(after.publisher, history, at)
        if own is None:
            before = after
            motion = np.full(len(frames), _FASTEST * (history.stamps[at] - stamp) / SECOND)
        else:
            before, motion = history.samples[own], _bend(frames, history, own, history.stamps[at])
        if sample.publisher != after.publisher:
            return _between_publishers(frames, before, sample, after, motion)
        if own is None and history.stamps[at] != stamp:
            return []
        outliers = _beyond_noise(frames, history, before, sample, after)
        return [Conflict(frame, frozenset([sample.publisher])) for frame in outliers]

    def _repeated(self, outliers: dict[str, float], sample: Sample) -> list[Conflict]:
        now, conflicts = self._steady(), []
        for frame, size in outliers.items():
            earlier = self._outliers.get(frame, [])
            if any(
                now - time <= _REPEAT_WINDOW and differences([frame], other, sample)[0] < size / 4
                for time, other in earlier
            ):
                conflicts.append(Conflict(frame, frozenset([sample.publisher])))
            self._outliers[frame] = [*earlier[-1:], (now, sample)]
        return conflicts


class StaticConflicts:
    """Remembers what each living publisher has latched, which stays its word on that frame."""

    def __init__(self) -> None:
        self.claims: dict[str, dict[str, Sample]] = {}  # by frame, then by publisher

    def claim(self, frame: str, sample: Sample) -> None:
        """Note a static transform. One of an unknown publisher cannot be followed up."""
        if sample.publisher:
            self.claims.setdefault(frame, {})[sample.publisher] = sample

    def find(self, frame: str, sample: Sample) -> Conflict | None:
        """Return the conflict between a transform and what other publishers have latched."""
        rivals = [
            publisher
            for publisher, claim in self.claims.get(frame, {}).items()
            if publisher != sample.publisher and differences([frame], claim, sample)[0] > _AGREEMENT
        ]
        return Conflict(frame, frozenset([sample.publisher, *rivals])) if rivals else None

    def keep_only(self, living: Collection[str]) -> list[str]:
        """Drop the claims of the publishers that have gone, and return the frames concerned."""
        changed = [f for f, claims in self.claims.items() if not all(p in living for p in claims)]
        for frame in changed:
            self.claims[frame] = {p: s for p, s in self.claims[frame].items() if p in living}
            if not self.claims[frame]:
                del self.claims[frame]
        return changed


def _rows(frames: Sequence[str], sample: Sample) -> Floats:
    if frames is sample.names.children and len(frames) == len(sample.names.rows):
        return sample.values
    return sample.values[[sample.names.rows[frame] for frame in frames]]


def _difference(frame: str, a: Sample, b: Sample) -> float:
    """Return `differences` for one frame, in plain floats, which is ten times as quick."""
    row, other_row = a.names.rows[frame], b.names.rows[frame]
    if a.names.parents[row] != b.names.parents[other_row]:
        return _OTHER_PARENT
    first, second = a.values[row].tolist(), b.values[other_row].tolist()
    x, y, z, w = turn = first[3:]
    turned = min(dist(turn, second[3:]), dist((-x, -y, -z, -w), second[3:]))
    return dist(first[:3], second[:3]) + turned


def _are_near(frames: Sequence[str], a: Sample, b: Sample) -> bool:
    """Return whether two samples are too close for either to be an outlier beside the other.

    This quick test spares nearly every message the full one.
    """
    limit = _SMALLEST_OUTLIER if a.publisher == b.publisher else _AGREEMENT
    if len(frames) == 1:
        return _difference(frames[0], a, b) < limit
    if a.names is not b.names:
        return False
    step, most = a.values - b.values, limit**2 / 2
    if (squared := np.vdot(step, step)) < most:
        return True
    if squared > 1:  # a quaternion may have changed its sign, which is no turn
        total = a.values[:, 3:] + b.values[:, 3:]
        flipped = np.einsum("ij,ij->i", total, total) < 1
        step[flipped, 3:] = total[flipped]
    return bool(np.einsum("ij,ij->i", step, step).max() < most)


def _is_stream(frame: str, history: History, size: float) -> bool:
    """Return whether many recent samples are where the newest, an outlier of that size, is."""
    recent = history.samples[-_RECENT_SAMPLES:]
    near = sum(differences([frame], sample, recent[-1])[0] < size / 4 for sample in recent)
    return bool(near >= _SAMPLES_OF_A_STREAM)


def _last_from(publisher: str, history: History, end: int) -> int | None:
    """Return the index of a publisher's last sample before `end`, if it has a recent one."""
    recent = range(end - 1, max(end - _RECENT_SAMPLES, 0) - 1, -1)
    return next((i for i in recent if history.samples[i].publisher == publisher), None)


def _bend(frames: Sequence[str], history: History, index: int, next_stamp: int) -> Floats:
    """Return how far the frames may leave the line from a sample to its publisher's next one.

    That takes acceleration, and a frame that turns back has moved at least as far just before.
    """
    seconds = (next_stamp - history.stamps[index]) / SECOND
    bend: Floats = np.full(len(frames), _ACCELERATION * seconds**2 / 8)
    sample = history.samples[index]
    if (earlier := _last_from(sample.publisher, history, index)) is not None:
        bend = np.minimum(bend, differences(frames, history.samples[earlier], sample))
    return bend


def _on_another_clock(frames: Sequence[str], history: History, sample: Sample) -> list[Conflict]:
    """A stamp that is far off says nothing of when, so the sample is held to the newest ones."""
    recent = history.samples[-3:]
    outliers = _beyond_noise(frames, history, recent[0], sample, recent[-1])
    publishers = frozenset([sample.publisher, recent[-1].publisher])
    return [Conflict(frame, publishers) for frame in outliers]


def _outlier_sizes(frames: Sequence[str], before: Sample, middle: Sample, after: Sample) -> Floats:
    """Return how much further the middle sample is from its neighbours than motion explains."""
    nearer = np.minimum(differences(frames, before, middle), differences(frames, middle, after))
    sizes: Floats = nearer - 2 * differences(frames, before, after)
    return sizes


def _between_publishers(
    frames: Sequence[str], before: Sample, rival: Sample, after: Sample, motion: Floats | float
) -> list[Conflict]:
    sizes = _outlier_sizes(frames, before, rival, after) - motion
    publishers = frozenset([rival.publisher, after.publisher])
    return [Conflict(frames[i], publishers) for i in np.flatnonzero(sizes > _AGREEMENT).tolist()]


def _beyond_noise(
    frames: Sequence[str], history: History, before: Sample, middle: Sample, after: Sample
) -> dict[str, float]:
    """Return the frames in which the middle sample is an outlier, each with its size."""
    sizes = _outlier_sizes(frames, before, middle, after)
    found = {frames[i]: float(sizes[i]) for i in np.flatnonzero(sizes > _SMALLEST_OUTLIER).tolist()}
    recent = history.samples[-_RECENT_SAMPLES:]
    return {
        frame: size
        for frame, size in found.items()
        if size > _SMALLEST_OUTLIER + _TIMES_THE_NOISE * _noise(frame, recent)
    }


def _noise(frame: str, samples: list[Sample]) -> float:
    """Return the usual step to the nearer of the last two samples, which a rival leaves small.

    Among few samples, one quick motion would pass for noise, so the least step counts.
    """
    if len(samples) < 3:
        return 0.0
    rows = np.array([sample.values[sample.names.rows[frame]] for sample in samples])
    rows[:, 3:] *= np.copysign(1, rows[:, 3:] @ rows[-1, 3:])[:, None]
    steps = [np.linalg.norm(rows[2:] - earlier, axis=1) for earlier in (rows[1:-1], rows[:-2])]
    nearer = np.sort(np.minimum(*steps))
    return float(nearer[(len(nearer) - 1) // 2 if len(samples) >= _ENOUGH_SAMPLES else 0])
