"""Keeps the buffer's memory within bounds, however many frames come and however fast."""

from bisect import bisect_left
from collections.abc import Collection

from .history import CACHE_TIME, History

_MOST_SAMPLES = 20_000  # per frame, for a clock that runs slowly
_MOST_TRANSFORMS = 1_000_000  # of all frames together
_MOST_MOVING_FRAMES = 10_000  # past these, the frames that nothing uses go, oldest first
_MOST_STATIC_FRAMES = 100_000


def spare_frames(frames: dict[str, History], silent_since: int, kept: Collection[str]) -> list[str]:
    """Return the frames, other than `kept`, that have long been silent or are too many."""
    static_count = sum(history.static for history in frames.values())
    excess = {
        True: static_count - _MOST_STATIC_FRAMES,
        False: len(frames) - static_count - _MOST_MOVING_FRAMES,
    }
    spare = []
    for name, history in frames.items():
        idle = not history.static and history.arrival < silent_since
        if name not in kept and (idle or excess[history.static] > 0):
            excess[history.static] -= 1
            spare.append(name)
    return spare


def drop_old_samples(frames: dict[str, History]) -> None:
    """Cut each history to tf2's ten seconds, and the longest ones further if there is no room."""
    moving = [history for history in frames.values() if not history.static and history.stamps]
    for history in frames.values():
        del history.arrivals[:-2]
    longest = _fair_length([len(history.stamps) for history in moving])
    for history in moving:
        stamps = history.stamps
        old = max(bisect_left(stamps, stamps[-1] - CACHE_TIME), len(stamps) - longest)
        del stamps[:old], history.samples[:old]


def _fair_length(lengths: list[int]) -> int:
    """Return the length to which the longest histories must be cut for all of them to fit."""
    room, left = _MOST_TRANSFORMS, len(lengths)
    for length in sorted(lengths):
        if length * left > room:
            return min(max(room // left, 2), _MOST_SAMPLES)
        room -= length
        left -= 1
    return _MOST_SAMPLES
