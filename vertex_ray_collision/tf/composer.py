"""Interpolates and multiplies the transforms of many frames at once."""

import enum
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from ..geometry import poses
from ..values import Floats
from .buffer import Buffer
from .history import Bracket, History
from .paths import Gap, PathFold

_STILL = np.array([[0.0, 0, 0, 0, 0, 0, 1]])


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


class Composer:
    """Knows which rows of which samples to multiply, while the samples name the same frames.

    Step i is step bases[i] times one transform, or its inverse; step 0 is the fixed frame.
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
        self.gaps: dict[int, Gap] = {}
        self._histories = buffer.frames
        # What was read, by history, slot and direction: the samples' names, where their rows start
        # among all samples' rows, and which ratio is theirs.
        self._read: dict[tuple[History, int, bool], tuple[object, int, int]] = {}
        self._row_count, self._ratio_count = 1, 1
        self._steps = [(0, False, 0, 0, 0)]  # base, inverse, older row, newer row, ratio
        self._ends = np.zeros(len(frames), dtype=np.intp)
        folds = [self._fold(fixed, slot, time) for slot, time in enumerate(times)]
        for index, slot in asked.items():
            if isinstance(end := folds[slot](frames[index]), Gap):
                self.gaps[index] = end
            else:
                self._ends[index] = end
        self._columns = np.array(self._steps).T.copy()

    def _fold(self, fixed: str, slot: int, time: Instant) -> PathFold[int]:
        rows: dict[str, tuple[int, int, int]] = {}

        def parent(frame: str, upward: bool) -> str | Gap | None:
            if (history := self._histories.get(frame)) is None:
                return None
            bracket, key = time.bracket(history, upward), (history, slot, upward)
            if key not in self._read:
                self._read[key] = _names(bracket), self._row_count, self._ratio_count
                if bracket:
                    self._row_count += len(bracket[0].values) + len(bracket[1].values)
                    self._ratio_count += 1
            if bracket is None:
                reason = "has no transform for the time of the other frames; check its stamps"
                return Gap(f"frame '{frame}' {reason}", frame)
            older, newer = bracket[0].names, bracket[1].names
            _, start, ratio = self._read[key]
            first = second = start + older.rows[frame]
            if newer.parent_of(frame) == older.parent_of(frame):  # else the older sample holds
                second = start + len(older.children) + newer.rows[frame]
            rows[frame] = first, second, ratio
            return older.parent_of(frame)

        def add_step(base: int, frame: str, upward: bool) -> int:
            self._steps.append((base, upward, *rows[frame]))
            return len(self._steps) - 1

        return PathFold(fixed, 0, parent, add_step)

    def brackets(self, times: list[Instant]) -> list[Bracket] | None:
        """Return the samples for these times, or None if they name other frames than before."""
        found = []
        for (history, slot, upward), (names, _, _) in self._read.items():
            bracket = times[slot].bracket(history, upward)
            if _names(bracket) != names:
                return None
            if bracket:
                found.append(bracket)
        return found

    def poses(self, brackets: list[Bracket]) -> Floats:
        """Return the poses, (frames, 4, 4). Each round of products doubles every step's reach."""
        bases, upward, older, newer, ratio = self._columns
        values = np.concatenate([_STILL, *(sample.values for b in brackets for sample in b[:2])])
        rows, ratios = values.take(older, axis=0), [0.0, *(bracket[2] for bracket in brackets)]
        if any(ratios):
            rows = _interpolate(rows, values.take(newer, axis=0), np.array(ratios)[ratio, None])
        stack = poses.from_quaternions(rows)
        if len(inverted := upward.nonzero()[0]):
            stack[inverted] = poses.inverse(stack[inverted])
        while np.count_nonzero(bases):
            stack, bases = stack.take(bases, axis=0) @ stack, bases.take(bases)
        return stack.take(self._ends, axis=0)


def _names(bracket: Bracket | None) -> object:
    return bracket and (bracket[0].names, bracket[1].names)


def _interpolate(older: Floats, newer: Floats, ratio: Floats) -> Floats:
    """Linear in position, and spherical the short way in rotation."""
    a, b = (r[:, 3:] / np.linalg.norm(r[:, 3:], axis=1, keepdims=True) for r in (older, newer))
    cosine = (a * b).sum(axis=1, keepdims=True)
    angle = np.maximum(np.arccos(np.minimum(np.abs(cosine), 1)), 1e-8)
    turn = a * np.sin((1 - ratio) * angle) + b * np.copysign(np.sin(ratio * angle), cosine)
    return np.hstack([older[:, :3] + (newer[:, :3] - older[:, :3]) * ratio, turn / np.sin(angle)])
