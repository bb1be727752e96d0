"""PCD, the Point Cloud Library's format: ascii, binary and binary_compressed."""

import re
import struct

import numpy as np

from ... import limits
from ...errors import VertexRayError
from ...values import Floats
from .text_numbers import parse_floats

_DATA_LINE = re.compile(rb"^DATA[ \t]+(\w+)[ \t]*\r?(\n|$)", re.MULTILINE)
_CUT_SHORT = "the data does not match the header's number of points; save the file again"


def parse(data: bytes) -> Floats:
    """Returns the x, y and z of every point, (n, 3). As in PCL, VIEWPOINT does not move them."""
    if not (line := _DATA_LINE.search(data, 0, 1 << 16)):
        raise VertexRayError("the file has no PCD header; save it again")
    lines = (text.split() for text in data[: line.start()].decode(errors="replace").splitlines())
    header = {words[0]: words[1:] for words in lines if words}
    if missing := [key for key in ("FIELDS", "SIZE", "TYPE", "WIDTH") if not header.get(key)]:
        raise VertexRayError(f"the header has no line {missing[0]}; save the file again")
    names = header["FIELDS"]
    counts = [int(word) for word in header.get("COUNT", ["1"] * len(names))]
    if not {"x", "y", "z"} <= {name for name, count in zip(names, counts, strict=True) if count}:
        raise VertexRayError("the file has no fields x, y and z; save it with them")
    kinds = zip(header["TYPE"], header["SIZE"], strict=True)
    types = [np.dtype(f"<{kind.lower()}{size}") for kind, size in kinds]
    sizes = [dtype.itemsize * count for dtype, count in zip(types, counts, strict=True)]
    points = int(header["WIDTH"][0]) * int(header.get("HEIGHT", ["1"])[0])
    if points != int(header.get("POINTS", [points])[0]) or min(points, *counts) < 0:
        raise VertexRayError("the header's WIDTH, HEIGHT, POINTS or COUNT is wrong; save it again")
    limits.check_points(points)

    axes, body, encoding = [names.index(axis) for axis in "xyz"], data[line.end() :], line[1]
    if encoding == b"ascii":
        numbers = parse_floats(body.decode(errors="replace"))
        if len(numbers) != points * sum(counts):
            raise VertexRayError(_CUT_SHORT)
        return numbers.reshape(points, sum(counts))[:, [sum(counts[:axis]) for axis in axes]]
    if encoding == b"binary_compressed":  # all values of one field, then those of the next
        packed, unpacked = struct.unpack_from("<II", body)
        limits.check_unpacked(unpacked)
        if unpacked != points * sum(sizes):
            raise VertexRayError(_CUT_SHORT)
        body = _decompress(body[8 : 8 + packed], unpacked)
        layout = [(points * sum(sizes[:axis]), sizes[axis]) for axis in axes]
    elif encoding == b"binary":
        layout = [(sum(sizes[:axis]), sum(sizes)) for axis in axes]
    else:
        raise VertexRayError(f"unknown DATA '{encoding.decode()}'; save it as ascii or binary")
    if len(body) < points * sum(sizes) or body[points * sum(sizes) :].strip(b"\0\r\n"):
        raise VertexRayError(_CUT_SHORT)
    result = np.empty((points, 3))
    for column, (axis, (start, step)) in enumerate(zip(axes, layout, strict=True)):
        result[:, column] = np.ndarray(points, types[axis], body, start if points else 0, (step,))
    return result


def _decompress(packed: bytes, size: int) -> bytes:
    """Undoes LZF, which alternates literal runs with copies of earlier output."""
    out, at = bytearray(), 0
    while at < len(packed) and len(out) < size:
        control = packed[at]
        at += 1
        if control < 32:
            out += packed[at : at + control + 1]
            at += control + 1
            continue
        length = (control >> 5) + 2
        if length == 9:
            length += packed[at]
            at += 1
        distance = ((control & 31) << 8 | packed[at]) + 1
        at += 1
        if distance > len(out):
            raise VertexRayError("the compressed data is damaged; save the file again")
        start = len(out) - distance
        out += (out[start : start + length] * (length // distance + 1))[:length]
    return bytes(out)
