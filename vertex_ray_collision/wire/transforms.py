"""Reads tf2_msgs/TFMessage.

A publisher sends the same frames again and again, so the places of the numbers are worked out
once, and later messages are read with a few array look-ups.
"""

import struct
from typing import NamedTuple

import numpy as np

from ..values import Floats
from .cdr import HEADER_SIZE, SECOND, Reader

_MOST_LENGTHS = 256  # message sizes remembered
_MOST_PATTERNS = 8  # per size


class Names:
    """The frames of a message, each without its leading slash."""

    def __init__(self, parents: list[str], children: list[str]) -> None:
        self.parents, self.children = parents, children
        self.rows = {child: row for row, child in enumerate(children)}
        self.valid = all(a and b and a != b for a, b in zip(parents, children, strict=True))

    def parent_of(self, child: str) -> str:
        """In this message."""
        return self.parents[self.rows[child]]


class Transforms(NamedTuple):
    """One message."""

    names: Names
    stamps: list[int]
    values: Floats  # per transform: x, y, z and the quaternion's x, y, z, w


class _Pattern:
    """Where a message's names and numbers are."""

    def __init__(self, data: bytes) -> None:
        reader = Reader(data)
        frames: tuple[list[str], list[str]] = [], []
        fixed, stamps, values = [0, 1, 4, 5, 6, 7], [], []
        for _ in range(reader.length()):
            stamps.append(reader.skip("I", 2))
            for names in frames:
                start = reader.offset + -reader.offset % 4
                names.append(reader.string().removeprefix("/"))
                fixed += range(start, reader.offset)
            values.append(reader.skip("d", 7))
        self._names = Names(*frames)
        self._order = reader.order
        self._mask = np.zeros(len(data), np.uint8)  # over the bytes that never change
        self._mask[fixed] = 0xFF
        self._signature = (np.frombuffer(data, np.uint8) & self._mask).tobytes()
        self._stamps = np.array(stamps, dtype=np.intp)[:, None] // 4 + np.arange(2)
        self._values = np.array(values, dtype=np.intp)[:, None] // 8 + np.arange(7)

    def fits(self, data: bytes) -> bool:
        """Whether a message of the same length has the same frames."""
        return (np.frombuffer(data, np.uint8) & self._mask).tobytes() == self._signature

    def read(self, data: bytes) -> Transforms:
        """The numbers of a message that fits."""
        times = np.frombuffer(data, np.uint32, len(data) // 4).take(self._stamps).tobytes()
        repeats = len(times) // 8 if times == times[:8] * (len(times) // 8) else 1
        distinct = struct.iter_unpack(self._order + "iI", times[: len(times) // max(repeats, 1)])
        stamps = [seconds * SECOND + rest for seconds, rest in distinct] * repeats
        count = (len(data) - HEADER_SIZE) // 8
        values = np.frombuffer(data, self._order + "f8", count, HEADER_SIZE).take(self._values)
        return Transforms(self._names, stamps, values.astype(np.float64, copy=False))


class Decoder:
    """Remembers a bounded number of patterns."""

    def __init__(self) -> None:
        self._patterns: dict[int, list[_Pattern]] = {}

    def decode(self, data: bytes) -> Transforms:
        """Raises VertexRayError if the message is damaged."""
        known = self._patterns.get(len(data), [])
        for pattern in known:
            if pattern.fits(data):
                return pattern.read(data)
        pattern = _Pattern(data)
        if len(self._patterns) >= _MOST_LENGTHS:
            self._patterns.clear()
        self._patterns[len(data)] = [pattern, *known[: _MOST_PATTERNS - 1]]
        return pattern.read(data)
