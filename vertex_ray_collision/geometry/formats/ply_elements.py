"""Reads the elements of a PLY file, ASCII or binary, whatever they stand for."""

import re
import struct
from array import array
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ...errors import VertexRayError
from ...values import Ints
from .text_numbers import parse_floats

_TYPES = {
    "char": "b",
    "uchar": "B",
    "short": "h",
    "ushort": "H",
    "int": "i",
    "uint": "I",
    "int8": "b",
    "uint8": "B",
    "int16": "h",
    "uint16": "H",
    "int32": "i",
    "uint32": "I",
    "int64": "q",
    "uint64": "Q",
    "float": "f",
    "float32": "f",
    "double": "d",
    "float64": "d",
}
_BYTE_ORDERS = {"ascii": "=", "binary_little_endian": "<", "binary_big_endian": ">"}
_HEADER_END = re.compile(rb"[\r\n][ \t]*end_header[ \t]*")
_ENDS_EARLY = "the file holds less than its header promises; export it again"


class Lists(NamedTuple):
    """A list property: the lists one after another, and the length of each."""

    values: NDArray[Any]
    counts: Ints


Columns: TypeAlias = dict[str, "NDArray[Any] | Lists"]


class _Property(NamedTuple):
    """Types are `struct` codes with their byte order. Only a list has a `count_type`."""

    name: str
    type: str
    count_type: str | None


class _Table(NamedTuple):
    name: str
    rows: int
    properties: list[_Property]


def read(data: bytes) -> dict[str, Columns]:
    """Returns each element's properties by name. An ASCII file's numbers are all float64."""
    end = _HEADER_END.search(data)
    if end is None or not data[:20].lstrip(b"\xef\xbb\xbf \t\r\n").lower().startswith(b"ply"):
        raise VertexRayError("the file has no complete PLY header; export it again")
    header = data[: end.start() + 1]
    is_text, elements = _parse_header(header)
    # The first byte of binary data may look like a line feed.
    windows_line = data.startswith(b"\r\n", end.end()) and b"\n" in header
    body = data[end.end() + 1 + windows_line :]
    if is_text:
        body = parse_floats(body.rstrip(b"\0\x1a \t\r\n").decode("latin-1")).tobytes()
    offset = 0
    result = {}
    for element in elements:
        result[element.name], offset = _read_element(body, offset, element)
    if body[offset:].strip(b"" if is_text else b"\0\x1a \t\r\n"):
        raise VertexRayError("the file holds more than its header promises; export it again")
    return result


def _parse_header(header: bytes) -> tuple[bool, list[_Table]]:
    """An ASCII body is converted to doubles, so its properties are all given that type."""
    encoding = None
    elements: list[_Table] = []

    def code(name: str) -> str:
        return _BYTE_ORDERS[encoding or ""] + ("d" if encoding == "ascii" else _TYPES[name])

    for number, line in enumerate(header.splitlines(), start=1):
        keyword, *words = line.decode("latin-1").split() or [""]
        try:
            if keyword == "format":
                encoding = words[0].lower()
                code("int")
            elif keyword == "element":
                if int(words[1]) < 0 or words[0] in (element.name for element in elements):
                    raise ValueError
                elements.append(_Table(words[0], int(words[1]), []))
            elif keyword == "property" and words[0] == "list":
                elements[-1].properties.append(_Property(words[3], code(words[2]), code(words[1])))
            elif keyword == "property":
                elements[-1].properties.append(_Property(words[1], code(words[0]), None))
        except (LookupError, ValueError):
            raise VertexRayError(
                f"line {number}: cannot read '{line.decode('latin-1')[:60]}'; export the file again"
            ) from None
    return encoding == "ascii", elements


def _read_element(body: bytes, offset: int, element: _Table) -> tuple[Columns, int]:
    """Reads all rows at once if their lists are as long as the first row's, else row by row."""
    if not element.properties:
        return {}, offset
    first, first_end = _read_rows(body, offset, element._replace(rows=min(element.rows, 1)))
    end = offset + element.rows * (first_end - offset)
    if element.rows <= 1:
        return first, end
    if end > len(body):
        return _read_rows(body, offset, element)
    fields: list[tuple[Any, ...]] = []
    for index, (name, kind, count_type) in enumerate(element.properties):
        if isinstance(column := first[name], Lists):
            fields.append((f"count{index}", count_type))
            fields.append((f"value{index}", kind, (len(column.values),)))
        else:
            fields.append((f"value{index}", kind))
    table = np.frombuffer(body, np.dtype(fields), element.rows, offset)
    columns: Columns = {}
    for index, (name, _, count_type) in enumerate(element.properties):
        values = table[f"value{index}"]
        if count_type is None:
            columns[name] = values
        elif (table[f"count{index}"] == values.shape[1]).all():
            columns[name] = Lists(values.ravel(), np.full(element.rows, values.shape[1]))
        else:
            return _read_rows(body, offset, element)
    return columns, end


def _read_rows(body: bytes, offset: int, element: _Table) -> tuple[Columns, int]:
    properties = element.properties
    shortest_row = sum(struct.calcsize(it.count_type or it.type) for it in properties)
    if offset + element.rows * shortest_row > len(body):
        raise VertexRayError(_ENDS_EARLY)
    sizes = [struct.calcsize(kind) for _, kind, _ in properties]
    values = [bytearray() for _ in properties]
    counts = [array("q") for _ in properties]
    for _ in range(element.rows):
        for index, (_, _, count_type) in enumerate(properties):
            count = 1
            if count_type:
                count, offset = _read_count(body, offset, count_type)
                counts[index].append(count)
            end = offset + count * sizes[index]
            if end > len(body):
                raise VertexRayError(_ENDS_EARLY)
            values[index] += body[offset:end]
            offset = end
    columns: Columns = {}
    for (name, kind, count_type), raw, lengths in zip(properties, values, counts, strict=True):
        column = np.frombuffer(bytes(raw), kind)
        columns[name] = Lists(column, np.array(lengths, np.int64)) if count_type else column
    return columns, offset


def _read_count(body: bytes, offset: int, count_type: str) -> tuple[int, int]:
    end = offset + struct.calcsize(count_type)
    if end > len(body):
        raise VertexRayError(_ENDS_EARLY)
    (count,) = struct.unpack_from(count_type, body, offset)
    if not (0 <= count <= len(body) and count == int(count)):
        raise VertexRayError(f"a list has the length {count:g}; export the file again")
    return int(count), end
