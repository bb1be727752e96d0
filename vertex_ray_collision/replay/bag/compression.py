"""Unpacks what a recorder has compressed, also where the data ends early."""

import sys
from pathlib import Path

import lz4.frame

from ...errors import VertexRayError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_BLOCK = 1 << 16


def unpack_chunk(data: bytes, compression: str, size: int) -> bytes:
    """Return as much of an MCAP chunk's `size` bytes as its data gives, or none if it is bad."""
    if not compression:
        return data
    kinds = {"zstd": zstd.ZstdDecompressor, "lz4": lz4.frame.LZ4FrameDecompressor}
    try:
        return bytes(kinds[compression]().decompress(data, size))
    except (zstd.ZstdError, RuntimeError, KeyError, OverflowError, MemoryError):
        return b""


def unpack_message(data: bytes) -> bytes:
    """Return a compressed message's bytes. A bad one stays as it is, and so is unreadable."""
    try:
        return zstd.decompress(data)
    except zstd.ZstdError:
        return data


def unpack_file(source: Path, target: Path) -> None:
    """Write as much of a zstd file as can be read."""
    try:
        with zstd.open(source) as packed, target.open("wb") as plain:
            while block := packed.read1(_BLOCK):
                plain.write(block)
    except (zstd.ZstdError, EOFError):
        pass  # the target then ends early, which its reader reports
    except OSError as error:
        raise VertexRayError(
            f"cannot unpack {source} into {target.parent}: {error.strerror}; "
            "set TMPDIR to a folder with room for it"
        ) from None
