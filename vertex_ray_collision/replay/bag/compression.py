"""Unpacks what a recorder has compressed: a file, an MCAP chunk or a message."""

from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO
from typing import Any, BinaryIO

import lz4.frame
import zstandard

from ... import limits

ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_PIECE = 1 << 16


def pieces(packed: BinaryIO, most: int, codec: str = "zstd") -> Iterator[bytes]:
    """Yield as much as can be unpacked. Whoever reads it finds out if it ends early."""
    stream: Any
    if codec == "lz4":
        stream = lz4.frame.open(packed)
    else:
        stream = zstandard.ZstdDecompressor().stream_reader(packed, read_across_frames=True)
    size = 0
    with suppress(zstandard.ZstdError, RuntimeError, EOFError):  # the last two are lz4's
        while piece := stream.read1(_PIECE):
            size += len(piece)
            limits.check_unpacked(size, most)
            yield piece


def unpack(data: bytes, codec: str = "zstd") -> bytes:
    """Return as much of a chunk or a message as can be unpacked."""
    return b"".join(pieces(BytesIO(data), limits.UNPACKED_BYTES, codec))
