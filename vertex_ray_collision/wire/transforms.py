"""Reads and writes tf2_msgs/TFMessage.

The kernel walks through the bytes and numbers the frames' names. Messages with the same frames get
the same `Names`, so that all that depends on those alone is worked out once.
"""

import operator
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..errors import VertexRayError
from ..kernel import _native
from ..values import Floats
from .cdr import Writer

_MOST_NAME_LISTS = 1024  # that are remembered
_MOST_NAME_BYTES = 64 << 20  # past this, all names are forgotten
_SPARE_NAMES = 1000  # of frames that have gone, such as a tracker's
_BYTES_PER_NAME = 200  # beside its letters


class Names:
    """The frames of a message, each without its leading slash."""

    __slots__ = ("children", "parents", "rows", "valid")

    def __init__(self, parents: list[str], children: list[str]) -> None:
        self.parents, self.children = parents, children
        self.rows = dict(zip(children, range(len(children)), strict=True))
        self.valid = all(parents) and all(children) and all(map(operator.ne, parents, children))

    def parent_of(self, child: str) -> str:
        """Return the parent that this message gives a frame."""
        return self.parents[self.rows[child]]

    def has_same_edges(self, other: "Names") -> bool:
        """Return whether both give the same frames the same parents, in whatever order."""
        return self.rows.keys() == other.rows.keys() and all(
            self.parent_of(child) == other.parent_of(child) for child in self.rows
        )


class Transforms(NamedTuple):
    """One message.

    Attributes:
        values: Per transform, x, y, z and the quaternion's x, y, z, w.
        magnitude: The sum of all values' magnitudes, which is NaN if any of them is.
        norm_error: The largest difference of a quaternion's squared norm from 1.
    """

    names: Names
    stamps: list[int]
    values: Floats
    magnitude: float
    norm_error: float


class Decoder:
    """Reads messages, and remembers a bounded number of names.

    Args:
        sort: Whether to give the frames in an order of its own, the same however they were sent.
            Several transforms of one frame keep their order.
    """

    def __init__(self, sort: bool = False) -> None:
        self._sort = sort
        self._forget()

    def decode(self, data: bytes) -> Transforms:
        """Return a message's transforms, or raise VertexRayError if it is damaged."""
        if self._name_bytes > _MOST_NAME_BYTES:
            self._forget()
        try:
            numbers, stamps, values, magnitude, norm_error = self._reader.read(data, self._sort)
        except VertexRayError:
            self._learn_names()  # those before the damage take up room too
            raise
        rows = np.ndarray((len(stamps), 7), np.float64, values)
        return Transforms(self._names_of(numbers), stamps, rows, magnitude, norm_error)

    def tidy(self, frames: int) -> None:
        """Forget all names if there are far more than this many frames need."""
        if len(self._names) > 2 * frames + _SPARE_NAMES:
            self._forget()

    def _forget(self) -> None:
        self._reader = _native.TfReader()
        self._names: list[str] = []  # by number
        self._name_bytes = 0
        self._names_of = lru_cache(_MOST_NAME_LISTS)(self._look_up)

    def _learn_names(self) -> None:
        """Fetch the kernel's new names. What is not UTF-8 is escaped, so that names stay apart."""
        for name in self._reader.names_from(len(self._names)):
            self._names.append(name.decode(errors="surrogateescape"))
            self._name_bytes += len(name) + _BYTES_PER_NAME

    def _look_up(self, numbers: bytes) -> Names:
        self._learn_names()
        known = self._names
        names = [known[number] for number in memoryview(numbers).cast("I")]
        return Names(names[::2], names[1::2])


def encode(transforms: Transforms, rows: Sequence[int]) -> bytes:
    """Return a message of some of the transforms."""
    names, writer = transforms.names, Writer()
    writer.numbers("I", len(rows))
    for row in rows:
        writer.time(transforms.stamps[row])
        writer.strings(names.parents[row], names.children[row])
        writer.numbers("d", *transforms.values[row])
    return writer.finish()
