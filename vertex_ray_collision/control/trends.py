"""Tells motion from a tracker's noise, and from a single jump.

A signal moves if both halves of some recent stretch go the same way, and each goes well beyond the
noise. That is the median by which a sample has lately been off the line between its neighbours.
"""

from collections.abc import Hashable, Iterator, Sequence
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from ..values import Floats, Ints

Key = TypeVar("Key", bound=Hashable)

_STRETCHES = np.array([2, 4, 8, 16, 32])  # in samples
_LENGTH = 33
_SHORTEST_PERIOD, _LONGEST_STRETCH = 0.015, 1.0  # seconds
_LEAST_WAY = 0.005  # metres, in each half
_CLEARLY, _AT_FIRST = 4, 12  # times the noise; the latter falls as samples come
PATIENCE = 0.5  # seconds without a change that are taken for a tracker's dropout, not for a stop


class Trend(NamedTuple):
    """A signal's last value and its age, its rate, and by how much that may be off."""

    value: Floats
    age: float
    rate: Floats
    spread: float


class Trends(Generic[Key]):
    """Follows many signals at once. Each is `width` numbers in metres."""

    def __init__(self, width: int) -> None:
        self._rows: dict[Key, int] = {}
        # The samples are newest first, and NaN where there is none.
        self._times, self._scatter = np.empty((2, 0, _LENGTH))
        self._samples = np.empty((0, _LENGTH, width))
        self._last = np.empty((0, width + 1))  # the newest value, with its time
        self._moving: dict[Key, tuple[Floats, float, float]] = {}  # rate, spread and end

    @property
    def show_motion(self) -> bool:
        """Whether `moving` may yield anything."""
        return bool(self._moving)

    def add(self, keys: Sequence[Key], times: Floats, values: Floats, now: float) -> None:
        """Takes what some signals were at these times. A repeated value is no sample."""
        rows = self._rows_of(keys, now)
        is_new = (values != self._last[rows, :-1]).any(axis=1)
        self._last[rows[is_new]] = np.column_stack([values, times])[is_new]
        since = times - self._times[rows, 0]
        chosen = np.flatnonzero(is_new & ~(np.abs(since) < _SHORTEST_PERIOD))
        if len(chosen):
            self._sample(rows[chosen], times[chosen], values[chosen])
            self._fit([keys[index] for index in chosen.tolist()], rows[chosen], now)

    def moving(self, now: float) -> Iterator[tuple[Key, Trend]]:
        """Yields the signals that move."""
        self._moving = {key: it for key, it in self._moving.items() if now <= it[2]}
        for key, (rate, spread, _) in self._moving.items():
            last = self._last[self._rows[key]]
            yield key, Trend(last[:-1], max(now - last[-1], 0.0), rate, spread)

    def _rows_of(self, keys: Sequence[Key], now: float) -> Ints:
        """When there are new signals, it drops those that have long been the same."""
        if new := [key for key in keys if key not in self._rows]:
            recent, wanted = (self._last[:, -1] > now - 2 * _LONGEST_STRETCH).tolist(), set(keys)
            kept = {key: row for key, row in self._rows.items() if recent[row] or key in wanted}
            self._times, self._scatter, self._samples, self._last = (
                np.concatenate(
                    [it[list(kept.values())], np.full((len(new), *it.shape[1:]), np.nan)]
                )
                for it in (self._times, self._scatter, self._samples, self._last)
            )
            self._rows = {key: row for row, key in enumerate([*kept, *new])}
            self._moving = {key: it for key, it in self._moving.items() if key in kept}
        return np.array([self._rows[key] for key in keys])

    def _sample(self, rows: Ints, times: Floats, values: Floats) -> None:
        """Times of arrival jitter, so a sample is also held against the line at even times."""
        middle, oldest = self._samples[rows, 0], self._samples[rows, 1]
        span = np.maximum(times - self._times[rows, 1], _SHORTEST_PERIOD)
        share = ((self._times[rows, 0] - self._times[rows, 1]) / span)[:, None]
        off = [_size(oldest + (values - oldest) * it - middle) for it in (share, 0.5)]
        for ring, newest in (
            (self._times, times),
            (self._samples, values),
            (self._scatter, np.minimum(*off)),
        ):
            ring[rows, 1:] = ring[rows, :-1]
            ring[rows, 0] = newest

    def _fit(self, keys: list[Key], rows: Ints, now: float) -> None:
        """Of the stretches that show motion, it takes the one whose rate is least in doubt."""
        times, samples, scatter = self._times[rows], self._samples[rows], self._scatter[rows]
        each, counts = np.arange(len(rows)), np.isfinite(scatter).sum(axis=1)
        noise = np.sort(scatter, axis=1)[each, counts // 2][:, None]
        least = noise * (_CLEARLY + _AT_FIRST / np.maximum(counts, 1)[:, None]) + _LEAST_WAY
        later = samples[:, :1] - samples[:, _STRETCHES // 2]
        earlier = samples[:, _STRETCHES // 2] - samples[:, _STRETCHES]
        spans = times[:, :1] - times[:, _STRETCHES]
        moves = (np.minimum(_size(later), _size(earlier)) > least) & (spans > 0)
        moves &= ((later * earlier).sum(axis=2) > 0) & (spans <= _LONGEST_STRETCH)
        spans = np.maximum(spans, _SHORTEST_PERIOD)
        rates, errors = (later + earlier) / spans[:, :, None], noise / spans
        errors = errors + np.maximum(_size(rates - rates[:, :1]) - 3 * errors[:, :1], 0)
        best = np.where(moves, errors, np.inf).argmin(axis=1)
        found = moves.any(axis=1), rates[each, best], errors[each, best]
        for key, does_move, rate, spread in zip(keys, *found, strict=True):
            if does_move:
                self._moving[key] = rate, 2 * float(spread), now + PATIENCE
            else:
                self._moving.pop(key, None)


def _size(vectors: Floats) -> Floats:
    return np.asarray(np.sqrt((vectors * vectors).sum(axis=-1)))
