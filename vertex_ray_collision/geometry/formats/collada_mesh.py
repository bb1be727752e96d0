"""The triangles of one COLLADA <geometry>."""

from xml.etree.ElementTree import Element

import numpy as np

from ...errors import VertexRayError
from ...values import Floats, Ints
from ..poses import IDENTITY
from .text_numbers import as_indices, parse_floats
from .triangles import Triangles, fan_triangles, join, strip_triangles, triangulate

_SURFACES = ("triangles", "polylist", "polygons", "tristrips", "trifans")


def read(geometry: Element, arrays: dict[str, Element]) -> Triangles:
    """Reads the surfaces and ignores lines. `arrays` are the file's <float_array>s by id."""
    for kind in ("convex_mesh", "brep"):
        if geometry.find(kind) is not None:
            raise VertexRayError(f"a <{kind}> cannot be read; export triangles")
    pieces = []
    for mesh in geometry.iterfind("mesh"):
        surfaces = [part for part in mesh if part.tag in _SURFACES and _is_used(part)]
        if surfaces:
            vertices = _positions(mesh, arrays)
            faces = np.vstack([_faces(part, vertices) for part in surfaces])
            pieces.append((IDENTITY, (vertices, faces)))
    vertices, faces = join(pieces)
    if not np.isfinite(vertices).all():
        raise VertexRayError("a position is not a finite number; export the mesh again")
    return vertices, faces


def _is_used(surface: Element) -> bool:
    """Exporters leave empty surfaces for unused materials, some with a count that is not 0."""
    return any((indices.text or "").strip() for indices in surface.iter("p"))


def _positions(mesh: Element, arrays: dict[str, Element]) -> Floats:
    """Picks x, y and z out of the array in the way that the source's accessor describes."""
    inputs = mesh.findall("vertices/input[@semantic='POSITION']")
    if len(inputs) > 1:
        raise VertexRayError("a mesh has several lists of positions; export it again")
    name = inputs[0].get("source", "").removeprefix("#") if inputs else None
    source = next((s for s in mesh.iterfind("source") if s.get("id", "") == name), None)
    accessor = None if source is None else source.find("technique_common/accessor")
    if source is None or accessor is None:
        raise VertexRayError("a mesh has no positions; export it again")
    array = source.find("float_array")
    array_name = accessor.get("source", "").removeprefix("#")
    if array is None or array.get("id") != array_name:
        array = arrays.get(array_name, array)
    if array is None:
        raise VertexRayError(f"the array {array_name} is not in the file; export it again")
    numbers = parse_floats(array.text or "")
    columns = _columns(accessor)
    offset, stride = int(accessor.get("offset", "0")), int(accessor.get("stride", "1"))
    if offset < 0 or stride <= max(columns):
        raise VertexRayError("an accessor's stride or offset does not fit; export the mesh again")
    # The accessor's count is often wrong; the faces' indices show whether enough is there.
    starts = np.arange(offset, len(numbers) - max(columns), stride)
    return np.asarray(numbers[starts[:, None] + columns])


def _columns(accessor: Element) -> list[int]:
    """Where x, y and z stand in each row. A <param> without a name is a gap."""
    names = [param.get("name", "").upper() for param in accessor.iterfind("param")]
    if {"X", "Y", "Z"} <= set(names):
        return [names.index(axis) for axis in "XYZ"]
    named = [index for index, name in enumerate(names) if name]
    if len(named) < 3:
        raise VertexRayError("an accessor of positions needs the params X, Y and Z")
    return named[:3]


def _faces(surface: Element, vertices: Floats) -> Ints:
    if surface.find("ph") is not None:
        raise VertexRayError("polygons with holes cannot be read; export triangles")
    indices, counts = _corners(surface)
    promised = int(surface.get("count", "0"))
    if surface.tag == "triangles":
        if len(indices) % 3 or len(indices) < 3 * promised:
            raise VertexRayError("a mesh holds fewer triangles than it promises; export it again")
        return indices.reshape(-1, 3)
    if surface.tag == "polylist":
        counts = _whole_numbers(" ".join(part.text or "" for part in surface.iterfind("vcount")))
    if counts.sum() != len(indices) or counts.min() < 0:
        raise VertexRayError("a polygon list does not match its counts; export it again")
    if surface.tag == "tristrips":
        return strip_triangles(indices, counts)
    if surface.tag == "trifans":
        return fan_triangles(indices, counts)
    if len(counts) < promised:
        raise VertexRayError("a mesh holds fewer polygons than it promises; export it again")
    return triangulate(vertices, indices, counts)


def _corners(surface: Element) -> tuple[Ints, Ints]:
    """The position index of every corner, and the number of corners in each <p>."""
    inputs = surface.findall("input")
    offsets = [int(given.get("offset", "0")) for given in inputs]
    semantics = [given.get("semantic") for given in inputs]
    if "VERTEX" not in semantics or min(offsets) < 0:
        raise VertexRayError(f"a <{surface.tag}> has no VERTEX input; export the mesh again")
    stride = max(offsets) + 1
    texts = [part.text or "" for part in surface.iterfind("p")]
    numbers = _whole_numbers(" ".join(texts))
    lengths = np.array([len(text.split()) for text in texts] if texts[1:] else [len(numbers)])
    if (lengths % stride).any():
        raise VertexRayError("a list of indices ends within a corner; export the mesh again")
    return numbers[offsets[semantics.index("VERTEX")] :: stride], lengths // stride


def _whole_numbers(text: str) -> Ints:
    return as_indices(parse_floats(text))
