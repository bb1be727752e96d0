"""Plain CDR, ROS 2's wire format: each number is aligned to its size, after a 4-byte header."""

import struct
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from ..errors import VertexRayError

HEADER_SIZE = 4
SECOND = 1_000_000_000  # times are integer nanoseconds

T = TypeVar("T")

_SIZES = {"B": 1, "i": 4, "I": 4, "f": 4, "d": 8}


def _cut_short() -> VertexRayError:
    return VertexRayError("the message ends early")


@cache
def _layout(order: str, codes: str) -> tuple[struct.Struct, int]:
    """Return a compiled format, and the size of its first number."""
    return struct.Struct(order + codes), _SIZES[codes.lstrip("0123456789")[0]]


@lru_cache(1024)
def _template(offset: int, *lengths: int) -> bytes:
    """Return a format that puts the padding, the length and the final 0 around each string."""
    template = b""
    for length in lengths:
        head = bytes(-offset % 4) + (length + 1).to_bytes(4, "little")
        template += head.replace(b"%", b"%%") + b"%b\0"
        offset = length + 1
    return template


class Reader:
    """Reads either byte order. Raises VertexRayError on anything cut short or malformed."""

    def __init__(self, data: bytes) -> None:
        if data[:2] not in (b"\0\0", b"\0\1"):
            raise VertexRayError("the message is not in plain CDR encoding")
        self.order = "<" if data[1] else ">"
        self.offset = HEADER_SIZE
        self._data = data
        self._length = struct.Struct(self.order + "I").unpack_from

    def skip(self, code: str, count: int) -> int:
        """Passes over `count` numbers of a struct type code, and returns where they start."""
        size = _SIZES[code]
        start = self.offset + ((HEADER_SIZE - self.offset) % size if count else 0)
        self.offset = start + size * count
        if self.offset > len(self._data):
            raise _cut_short()
        return start

    def numbers(self, code: str, count: int) -> tuple[Any, ...]:
        """A fixed count of numbers."""
        return struct.unpack_from(f"{self.order}{count}{code}", self._data, self.skip(code, count))

    def run(self, codes: str) -> tuple[Any, ...]:
        """Read numbers of a struct format whose sizes never grow, so that none is padded."""
        layout, alignment = _layout(self.order, codes)
        start = self.offset + (HEADER_SIZE - self.offset) % alignment
        self.offset = start + layout.size
        if self.offset > len(self._data):
            raise _cut_short()
        return layout.unpack_from(self._data, start)

    def skip_bytes(self, count: int = 1) -> None:
        """Pass over `count` strings or sequences of bytes."""
        for _ in range(count):
            length = self.length()
            self.offset += length
        if self.offset > len(self._data):
            raise _cut_short()

    def length(self) -> int:
        """The length that starts a sequence or string."""
        start = self.offset + -self.offset % 4
        self.offset = start + 4
        if self.offset > len(self._data):
            raise _cut_short()
        length: int = self._length(self._data, start)[0]
        return length

    def sequence(self, code: str, width: int = 1) -> NDArray[Any]:
        """A sequence whose items are `width` numbers each, flat and without a copy."""
        count = self.length() * width
        return np.frombuffer(self._data, self.order + code, count, self.skip(code, count))

    def string(self) -> str:
        """Read a string. Bytes that are not UTF-8 are escaped, so different names stay so."""
        start = self.skip("B", self.length())
        return self._data[start : self.offset].rstrip(b"\0").decode(errors="surrogateescape")

    def time(self) -> int:
        """A Time or a Duration."""
        return int(self.numbers("i", 1)[0]) * SECOND + self.length()

    def header(self) -> tuple[int, str]:
        """A Header's stamp and frame_id."""
        return self.time(), self.string()

    def strings(self) -> list[str]:
        """A sequence of strings."""
        count, data, texts = self.length(), self._data, []
        end = self.offset
        for _ in range(count):
            if (start := end + -end % 4 + 4) > len(data):
                raise _cut_short()
            end = start + self._length(data, start - 4)[0]
            texts.append(data[start:end].rstrip(b"\0").decode("utf-8", "surrogateescape"))
        self.offset = end
        if end > len(data):
            raise _cut_short()
        return texts


class Writer:
    """Writes little-endian, after the header and `offset` zeros."""

    def __init__(self, offset: int = 0) -> None:
        self._data = bytearray(b"\0\1\0\0" + bytes(offset))

    def _align(self, code: str) -> None:
        self._data += bytes((HEADER_SIZE - len(self._data)) % _SIZES[code])

    def numbers(self, code: str, *values: float) -> None:
        """Numbers of one struct type code."""
        self._align(code)
        self._data += struct.pack(f"<{len(values)}{code}", *values)

    def run(self, codes: str, *values: float) -> None:
        """Numbers of a struct format whose sizes never grow, so that none is padded."""
        layout, alignment = _layout("<", codes)
        self._data += bytes((HEADER_SIZE - len(self._data)) % alignment) + layout.pack(*values)

    def sequence(self, code: str, rows: NDArray[Any]) -> None:
        """A sequence with one item per row."""
        self.run("I", len(rows))
        if len(rows):
            self._align(code)
            self._data += rows.astype("<" + code, copy=False).tobytes()

    def strings(self, *texts: str) -> None:
        """One string after another."""
        encoded = "\0".join(texts).encode(errors="backslashreplace").split(b"\0")
        if len(encoded) != len(texts):
            encoded = [it.encode(errors="backslashreplace").replace(b"\0", b" ") for it in texts]
        self._data += _template(len(self._data) % 4, *map(len, encoded)) % tuple(encoded)

    def time(self, nanoseconds: int) -> None:
        """A Time or a Duration."""
        seconds = min(nanoseconds // SECOND, 2**31 - 1)  # a message that was read may go past that
        self.run("iI", seconds, nanoseconds - seconds * SECOND)

    def finish(self) -> bytes:
        """The message."""
        return bytes(self._data)


class SequenceWriter(Generic[T]):
    """Ends message after message with a sequence. The last one's items are not written anew.

    Args:
        write: Writes one item. Items never change.
        alignment: The size of the largest number in an item.
    """

    def __init__(self, write: Callable[[Writer, T], None], alignment: int) -> None:
        self._write, self._alignment = write, alignment
        # By the item's id, which holding it keeps unique, and by its offset from the alignment.
        self._written: dict[tuple[int, int], tuple[bytes, T]] = {}

    def finish(self, writer: Writer, items: Sequence[T]) -> bytes:
        """Return the writer's message, with these items at its end."""
        writer.run("I", len(items))
        parts = [writer.finish()]
        size, last, self._written = len(parts[0]) - HEADER_SIZE, self._written, {}
        for item in items:
            key = id(item), size % self._alignment
            data, _ = self._written[key] = last.get(key) or (self._bytes_of(item, key[1]), item)
            parts.append(data)
            size += len(data)
        return b"".join(parts)

    def _bytes_of(self, item: T, offset: int) -> bytes:
        writer = Writer(offset)
        self._write(writer, item)
        return writer.finish()[HEADER_SIZE + offset :]


def scalar(code: str, value: float) -> bytes:
    """A message of one number, such as Bool or Float64."""
    writer = Writer()
    writer.numbers(code, value)
    return writer.finish() + bytes(-_SIZES[code] % 4)
