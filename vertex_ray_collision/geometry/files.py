"""Reads local files, as bytes, text or YAML."""

import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import yaml

from .. import limits
from ..errors import VertexRayError

_ENCODINGS = ["utf-8", "cp1252", "latin-1"]


class Fingerprint(NamedTuple):
    """Two fingerprints are equal only if they are of the same, unchanged file."""

    device: int
    inode: int
    size: int
    changed: int


def fingerprint(path: Path) -> Fingerprint:
    """Identifies a file's present content without reading it."""
    try:
        info = path.stat()
    except OSError as error:
        raise VertexRayError(f"cannot read the file: {error.strerror}") from None
    return Fingerprint(info.st_dev, info.st_ino, info.st_size, info.st_ctime_ns)


@contextmanager
def opened(path: Path, most: int = limits.MESH_FILE_BYTES) -> Iterator[BinaryIO]:
    """Opens a regular file. Pipes and devices, which could block, are never opened."""
    try:
        info = path.stat()
        if not stat.S_ISREG(info.st_mode):
            raise VertexRayError("not a regular file; give the path of a file")
        if info.st_size > most:
            raise VertexRayError(f"the file is over the limit of {most >> 20} MiB; simplify it")
        with path.open("rb") as file:
            yield file
    except OSError as error:
        raise VertexRayError(f"cannot read the file: {error.strerror}") from None


def read_bytes(path: Path, most: int = limits.DESCRIPTION_BYTES) -> bytes:
    """Reads a regular file."""
    with opened(path, most) as file:
        return file.read()


def read_text(path: Path) -> str:
    """Reads a regular file as text."""
    return decode(read_bytes(path))


def read_yaml(path: Path) -> Any:
    """Reads a YAML file, and leaves all its values as text."""
    text = read_text(path)
    try:
        return yaml.load(text, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        raise VertexRayError(explain_yaml(error, text)) from None


def explain_yaml(error: Exception, text: str) -> str:
    """Words a YAML error, and points out characters that an editor does not show."""
    mark = getattr(error, "problem_mark", None)
    if mark is None:
        return f"not valid YAML: {' '.join(str(error).split())}"
    message = f"line {mark.line + 1}: not valid YAML: {getattr(error, 'problem', '')}"
    lines = "".join(text.splitlines()[max(mark.line - 1, 0) : mark.line + 1])
    if "\N{NO-BREAK SPACE}" in lines:
        return f"{message}; replace the no-break space there with a plain one"
    return f"{message}; use spaces, not tabs" if "\t" in lines else message


def decode(data: bytes) -> str:
    """Decodes by the byte order mark, or else as UTF-8, or else as Windows' "ANSI"."""
    from bs4 import UnicodeDammit  # it is slow to import, and binary files do without

    return str(UnicodeDammit(data, user_encodings=_ENCODINGS).unicode_markup) if data else ""
