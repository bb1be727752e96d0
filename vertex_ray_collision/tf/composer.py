"""Interpolates and multiplies the transforms of many frames at once."""

import enum
from collections.abc import Collection, Mapping
from typing import NamedTuple, TypeAlias

import numpy as np

from ..kernel import _native
from ..values import Floats, Ints
from ..wire.transforms import Names
from .buffer import Buffer
from .history import Bracket, History, Sample
from .paths import NoPose, PathFold
from .steps import Place

_STILL = np.array([0.0, 0, 0, 0, 0, 0, 1])

Replaced: TypeAlias = Mapping[str, Place]  # by frame, a transform to use in place of the buffer's


class Timing(enum.Enum):
    """How the transforms along a path are chosen for a time."""

    STAMPED = enum.auto()  # each at that stamp, as in tf2
    ALIGNED = enum.auto()  # the same, after taking off the lead of those that are dated ahead
    NEWEST = enum.auto()  # each one's newest; but the robot's, below the fixed frame, at that stamp


class Instant(NamedTuple):
    """A time in nanoseconds, and the way in which transforms are chosen for it."""

    time: int
    timing: Timing
    of_robot: Collection[History] = ()

    def bracket(self, history: History, upward: bool) -> Bracket | None:
        """Return the samples of one edge, which is `upward` if it is above the fixed frame."""
        if self.timing is Timing.ALIGNED:
            return history.around(self.time + history.lead)
        if self.timing is Timing.NEWEST and history.stamps:
            newest = history.stamps[-1]
            return history.around(
                newest if upward or history not in self.of_robot else min(self.time, newest)
            )
        return history.around(self.time)


class _Selection:
    """The frames that are taken from one history, at one time (slot) and in one direction."""

    def __init__(self, history: History, slot: int, upward: bool, bracket: Bracket | None) -> None:
        self.history, self.slot, self.upward, self.bracket = history, slot, upward, bracket
        self.parents: dict[str, str] = {}  # by frame
        self._names: Names | None = None
        self._rows: slice | Ints = slice(0)  # of the frames, in samples with those names

    def values(self, sample: Sample) -> Floats | None:
        """Return the frames' rows of a sample, or None if it gives any of them another parent."""
        names = sample.names
        if names is not self._names:
            rows = []
            for frame, parent in self.parents.items():
                rows.append(names.rows[frame])
                if names.parents[rows[-1]] != parent:
                    return None
            self._names = names
            self._rows = slice(rows[0], rows[0] + 1) if len(rows) == 1 else np.array(rows)
        return sample.values[self._rows]

    def values_towards(self, sample: Sample, older: Floats) -> Floats:
        """Return the rows of the newer sample. Where it has another parent, the older one holds."""
        if (values := self.values(sample)) is not None:
            return values
        names = sample.names
        same = [[names.parent_of(frame) == parent] for frame, parent in self.parents.items()]
        return np.where(same, sample.values[[names.rows[frame] for frame in self.parents]], older)


class Composer:
    """Knows which transforms to multiply, while the frames keep their parents.

    Each step is an earlier one times a transform or its inverse; step 0 is the fixed frame. Static
    transforms are read once, so a composer is for one version of the buffer.
    """

    def __init__(
        self,
        buffer: Buffer,
        fixed: str,
        times: list[Instant],
        frames: list[str],
        asked: dict[int, int],
    ) -> None:
        """`asked` gives, by index into `frames`, the index (slot) of that frame's time."""
        self.failures: dict[int, NoPose] = {}
        self._histories = buffer.frames
        self._selections: dict[tuple[History, int, bool], _Selection] = {}
        self._steps: list[tuple[int, _Selection, str]] = []  # each with its base and frame
        self._ends = np.zeros(len(frames), dtype=np.int64)
        folds = [self._fold(fixed, slot, time) for slot, time in enumerate(times)]
        for index, slot in asked.items():
            if isinstance(end := folds[slot](frames[index]), NoPose):
                self.failures[index] = end
            else:
                self._ends[index] = end
        self._lay_out_rows()

    def poses(self, times: list[Instant], replaced: Replaced) -> Floats | None:
        """Return the poses, (frames, 4, 4), or None if the tree has another shape by now."""
        older, brackets, between = [self._static_rows], [], False
        for selection in self._moving:
            bracket = times[selection.slot].bracket(selection.history, selection.upward)
            if bracket is None or (values := selection.values(bracket[0])) is None:
                return None
            older.append(values)
            brackets.append(bracket)
            between = between or bracket[2] > 0
        for selection in self._missing:
            if times[selection.slot].bracket(selection.history, selection.upward):
                return None
        rows = np.concatenate(older)
        if between:
            newer = [self._static_rows]
            for selection, bracket, values in zip(self._moving, brackets, older[1:], strict=True):
                newer.append(selection.values_towards(bracket[1], values))
            ratios = np.repeat([0.0, *(bracket[2] for bracket in brackets)], self._row_counts)
            rows = _interpolate(rows, np.concatenate(newer), ratios[:, None])
        for frame, place in replaced.items():
            for selection, row in self._rows.get(frame, ()):
                if selection.parents[frame] == place.parent:
                    rows[row] = place.values
        poses = _native.compose_tf(rows, self._products, self._ends)
        return np.ndarray((len(self._ends), 4, 4), np.float64, poses)

    def _fold(self, fixed: str, slot: int, time: Instant) -> PathFold[int]:
        def parent(frame: str, upward: bool) -> str | NoPose | None:
            if (history := self._histories.get(frame)) is None:
                return None
            key = history, slot, upward
            if (selection := self._selections.get(key)) is None:
                selection = self._selections[key] = _Selection(*key, time.bracket(history, upward))
            if selection.bracket is None:
                reason = "has no transform for the time of the other frames; check its stamps"
                return NoPose(f"frame '{frame}' {reason}", frame)
            selection.parents[frame] = selection.bracket[0].names.parent_of(frame)
            return selection.parents[frame]

        def add_step(base: int, frame: str, upward: bool) -> int:
            selection = self._selections[self._histories[frame], slot, upward]
            self._steps.append((base, selection, frame))
            return len(self._steps)

        return PathFold(fixed, 0, parent, add_step)

    def _lay_out_rows(self) -> None:
        """Give each step its row: the static transforms first, and then each moving selection's."""
        static_rows, rows = [_STILL], {}
        self._moving: list[_Selection] = []
        self._missing: list[_Selection] = []
        for selection in self._selections.values():
            if selection.bracket is None:
                self._missing.append(selection)
            elif selection.history.static:
                (frame,), sample = selection.parents, selection.bracket[0]
                rows[selection, frame] = len(static_rows)
                static_rows.append(sample.values[sample.names.rows[frame]])
            else:
                self._moving.append(selection)
        for selection in self._moving:
            for frame in selection.parents:
                rows[selection, frame] = len(rows) + 1
        self._rows: dict[str, list[tuple[_Selection, int]]] = {}
        for (selection, frame), row in rows.items():
            self._rows.setdefault(frame, []).append((selection, row))
        self._static_rows = np.array(static_rows)
        self._row_counts = [
            len(static_rows),
            *(len(it.parents) for it in self._moving),
        ]
        products = [(base, rows[it, frame], it.upward) for base, it, frame in self._steps]
        self._products = np.array(products, np.int64)


def _interpolate(older: Floats, newer: Floats, ratio: Floats) -> Floats:
    """Interpolate linearly in position, and spherically the short way in rotation."""
    a, b = (r[:, 3:] / np.linalg.norm(r[:, 3:], axis=1, keepdims=True) for r in (older, newer))
    cosine = (a * b).sum(axis=1, keepdims=True)
    angle = np.maximum(np.arccos(np.minimum(np.abs(cosine), 1)), 1e-8)
    turn = a * np.sin((1 - ratio) * angle) + b * np.copysign(np.sin(ratio * angle), cosine)
    return np.hstack([older[:, :3] + (newer[:, :3] - older[:, :3]) * ratio, turn / np.sin(angle)])
