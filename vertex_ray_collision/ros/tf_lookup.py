"""Poses in the fixed frame, by tf2's rules, and the reason wherever there is none."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from ..geometry import poses
from ..values import Floats
from .tf_buffer import CACHE_TIME, Buffer, History
from .wire.cdr import SECOND

_TIMELESS = 1 << 63  # later than any stamp: the time of a path with only static transforms
_STILL = np.array([0.0, 0, 0, 0, 0, 0, 1])

T = TypeVar("T")


class Gap(NamedTuple):
    """Why a frame has no pose. `age` is in seconds, for a frame that has gone stale."""

    reason: str
    frame: str
    age: float | None = None


class Located(NamedTuple):
    """A pose for each frame that was asked for, except those whose index is in `gaps`."""

    poses: Floats
    gaps: dict[int, Gap]
    stamp: int | None  # of the frames looked up together; None if none of them moves


class _Walk(Generic[T]):
    """Folds a value along the paths from the fixed frame to others, sharing their common steps.

    edge(frame) gives the frame's parent, or a Gap, or None for a root. fold(value, frame, upward)
    extends a value across that frame's edge.
    """

    def __init__(
        self,
        fixed: str,
        start: T,
        edge: Callable[[str], str | Gap | None],
        fold: Callable[[T, str, bool], T | Gap],
    ) -> None:
        self._fixed, self._edge, self._fold = fixed, edge, fold
        self._values: dict[str, T | Gap] = {fixed: start}
        frame = fixed
        while isinstance(parent := edge(frame), str) and parent not in self._values:
            self._values[parent] = self._extend(self._values[frame], frame, True)
            frame = parent
        self._above_fixed = parent if isinstance(parent, Gap) else None

    def _extend(self, value: T | Gap, frame: str, upward: bool) -> T | Gap:
        return value if isinstance(value, Gap) else self._fold(value, frame, upward)

    def __call__(self, frame: str) -> T | Gap:
        values, path = self._values, dict[str, None]()
        while frame not in values:
            parent = self._edge(frame)
            if parent is None:
                values[frame] = self._above_fixed or Gap(
                    f"no transform joins frame '{frame}' to '{self._fixed}'; publish one, or "
                    "check fixed_frame and frame_prefix",
                    frame,
                )
            elif isinstance(parent, Gap):
                values[frame] = parent
            elif frame in path:
                values[frame] = Gap(f"frame '{frame}' is in a TF loop; give it one parent", frame)
            else:
                path[frame] = None
                frame = parent
        value = values[frame]
        for frame in reversed(path):
            value = values[frame] = self._extend(value, frame, False)
        return value


class Lookup:
    """One look at the buffer, at the node's time `now`."""

    def __init__(self, buffer: Buffer, fixed: str, now: int, timeout: int) -> None:
        self._frames, self._fixed, self._now, self._timeout = buffer.frames, fixed, now, timeout
        # Step i is step bases[i] times a transform between two samples; step 0 is the fixed frame.
        self._bases, self._upward, self._ratios = [0], [False], [0.0]
        self._older, self._newer = [_STILL], [_STILL]
        self._walks: dict[int, _Walk[int]] = {}

    def locate(self, together: Sequence[str], apart: Sequence[str] = ()) -> Located:
        """The frames `together` at their newest common time, then each of `apart` at its own."""
        newest = _Walk(self._fixed, _TIMELESS, self._newest_parent, self._oldest_stamp)
        frames = [*together, *apart]
        times = [newest(frame) for frame in frames]
        common = min((t for t in times[: len(together)] if isinstance(t, int)), default=_TIMELESS)
        steps, gaps = [], {}
        for index, (frame, time) in enumerate(zip(frames, times, strict=True)):
            step = time
            if not isinstance(time, Gap):
                step = self._walk_at(common if index < len(together) else time)(frame)
            if isinstance(step, Gap):
                gaps[index] = step
            steps.append(0 if isinstance(step, Gap) else step)
        return Located(self._compose()[steps], gaps, None if common == _TIMELESS else common)

    def _newest_parent(self, frame: str) -> str | Gap | None:
        if (history := self._frames.get(frame)) is None:
            return None
        return history.samples[-1].parent_of(frame) if history.samples else _faulty(frame, history)

    def _oldest_stamp(self, time: int, frame: str, _: bool) -> int | Gap:
        history = self._frames[frame]
        if history.fault:
            return _faulty(frame, history)
        if history.static:
            return time
        age = self._now - min(history.stamps[-1], history.heard)
        if age <= self._timeout:
            return min(time, history.stamps[-1])
        if self._now - history.heard > self._timeout:
            mend = "check its publisher, or raise tf_timeout"
        else:
            mend = "it arrives with old stamps, so check the clocks and use_sim_time"
        return Gap(f"frame '{frame}' is stale; {mend}", frame, age / SECOND)

    def _walk_at(self, time: int) -> _Walk[int]:
        if time in self._walks:
            return self._walks[time]
        chosen: dict[str, tuple[Floats, Floats, float]] = {}

        def edge(frame: str) -> str | Gap | None:
            if (history := self._frames.get(frame)) is None or not history.samples:
                return None
            stamps, older, ratio = history.stamps, history.samples[-1], 0.0
            newer = older
            if not history.static and time != stamps[-1]:
                at = bisect_left(stamps, time)
                exact = at < len(stamps) and stamps[at] == time
                before = at if exact else at - 1
                if at == len(stamps) or before < 0 or stamps[before] < stamps[-1] - CACHE_TIME:
                    reason = "has no transform for the time of the other frames; check its stamps"
                    return Gap(f"frame '{frame}' {reason}", frame)
                older = newer = history.samples[before]
                if not exact and history.samples[at].parent_of(frame) == older.parent_of(frame):
                    newer = history.samples[at]
                    ratio = (time - stamps[before]) / (stamps[at] - stamps[before])
            row = older.names.rows[frame]
            start = older.values[row]
            chosen[frame] = start, newer.values[newer.names.rows[frame]] if ratio else start, ratio
            return older.names.parents[row]

        def add_step(base: int, frame: str, upward: bool) -> int:
            older, newer, ratio = chosen[frame]
            self._bases.append(base)
            self._upward.append(upward)
            self._older.append(older)
            self._newer.append(newer)
            self._ratios.append(ratio)
            return len(self._bases) - 1

        return self._walks.setdefault(time, _Walk(self._fixed, 0, edge, add_step))

    def _compose(self) -> Floats:
        """All steps' poses. Each round doubles how far every step reaches toward the fixed frame."""
        rows = np.array(self._older)
        if any(self._ratios):
            rows = _interpolate(rows, np.array(self._newer), np.array(self._ratios)[:, None])
        stack = poses.from_quaternions(rows)
        if any(self._upward):
            stack[self._upward] = poses.inverse(stack[self._upward])
        bases = np.array(self._bases)
        while bases.any():
            stack, bases = stack[bases] @ stack, bases[bases]
        return stack


def _faulty(frame: str, history: History) -> Gap:
    return Gap(f"the latest transform of frame '{frame}' {history.fault}", frame)


def _interpolate(older: Floats, newer: Floats, ratio: Floats) -> Floats:
    """Linear in position, and spherical the short way in rotation."""
    a, b = (r[:, 3:] / np.linalg.norm(r[:, 3:], axis=1, keepdims=True) for r in (older, newer))
    cosine = (a * b).sum(axis=1, keepdims=True)
    angle = np.maximum(np.arccos(np.minimum(np.abs(cosine), 1)), 1e-8)
    turn = a * np.sin((1 - ratio) * angle) + b * np.copysign(np.sin(ratio * angle), cosine)
    return np.hstack([older[:, :3] + (newer[:, :3] - older[:, :3]) * ratio, turn / np.sin(angle)])
