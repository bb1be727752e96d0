"""COLLADA scenes. They are read here because pycollada, which trimesh uses, ignores the layout
that an accessor gives, and fails on faults in materials that do not matter."""

import math
from collections.abc import Iterable, Iterator
from urllib.parse import unquote
from xml.etree.ElementTree import Element

import numpy as np

from ... import limits
from ...errors import VertexRayError, about
from ...values import Floats
from .. import files, poses, xml_tree
from . import collada_mesh
from .text_numbers import parse_float, parse_floats
from .triangles import Triangles, join

_NUMBERS_IN_TRANSFORM = {"matrix": 16, "translate": 3, "rotate": 4, "scale": 3, "lookat": 9}
_MOST_INSTANCES = 100_000


def parse(data: bytes) -> Triangles:
    """Reads as RViz 2 does: the unit and all node transforms apply, and `up_axis` does not."""
    # An exporter that overwrites a longer file may leave the old one's tail.
    text, end_tag, _ = files.decode(data).partition("</COLLADA>")
    root = xml_tree.parse(text + end_tag, "COLLADA", 5 * limits.XML_TAGS)
    unit = root.find("asset/unit")
    metres = 1.0 if unit is None else parse_float(unit.get("meter", "1"))
    if not metres > 0:
        raise VertexRayError(f"the unit must be above 0 metres; got {metres}")
    vertices, faces = join(list(_instances(root)))
    return vertices * metres, faces


def _by_id(elements: Iterable[Element]) -> dict[str, Element]:
    """Of several elements with one id, the first counts, as in assimp."""
    return {element.get("id", ""): element for element in reversed(list(elements))}


def _target(instance: Element, library: dict[str, Element]) -> Element:
    url = instance.get("url", "")
    for name in (url, unquote(url)):
        if name.startswith("#") and name[1:] in library:
            return library[name[1:]]
    kind = instance.tag.removeprefix("instance_")
    raise VertexRayError(f"{kind} {url} is not in the file; export it again as one file")


def _instances(root: Element) -> Iterator[tuple[Floats, Triangles]]:
    """Yields each geometry that the scene shows, after its transform."""
    geometries = _by_id(root.iterfind("library_geometries/geometry"))
    arrays = _by_id(root.iter("float_array"))
    meshes: dict[Element, Triangles] = {}
    for node, scene_from_node in _nodes(root):
        if node.find("instance_controller") is not None or node.find("skew") is not None:
            raise VertexRayError("skinned or skewed nodes cannot be read; export a static mesh")
        for instance in node.iterfind("instance_geometry"):
            geometry = _target(instance, geometries)
            if geometry not in meshes:
                with about(f"geometry '{geometry.get('id')}'"):
                    meshes[geometry] = collada_mesh.read(geometry, arrays)
            yield scene_from_node, meshes[geometry]


def _visual_scene(root: Element) -> Element:
    scenes = root.findall("library_visual_scenes/visual_scene")
    if not scenes:
        raise VertexRayError("the file has no visual scene; export it again")
    chosen = root.find("scene/instance_visual_scene")
    return scenes[0] if chosen is None or len(scenes) == 1 else _target(chosen, _by_id(scenes))


def _nodes(root: Element) -> Iterator[tuple[Element, Floats]]:
    """Yields every instance of every node with its transform, depth first."""
    nodes = list(root.iter("node"))
    library = {node.get("name", ""): node for node in reversed(nodes)} | _by_id(nodes)
    pending = [(_visual_scene(root), poses.IDENTITY, 0)]
    for _ in range(_MOST_INSTANCES):
        if not pending:
            return
        node, transform, depth = pending.pop()
        if depth > limits.XML_DEPTH:
            break
        inner = []
        for child in node:
            if child.tag in _NUMBERS_IN_TRANSFORM:
                transform = transform @ _transform(child)
            elif child.tag == "node":
                inner.append(child)
            elif child.tag == "instance_node":
                inner.append(_target(child, library))
        yield node, transform
        pending += [(child, transform, depth + 1) for child in reversed(inner)]
    raise VertexRayError(
        f"nodes contain themselves or number over {_MOST_INSTANCES:,}; flatten them"
    )


def _transform(element: Element) -> Floats:
    numbers = parse_floats(element.text or "")
    if len(numbers) != (wanted := _NUMBERS_IN_TRANSFORM[element.tag]):
        raise VertexRayError(f"a <{element.tag}> needs {wanted} numbers; export the file again")
    transform = np.eye(4)
    if element.tag == "matrix":
        transform[:3] = numbers[:12].reshape(3, 4)
    elif element.tag == "translate":
        transform[:3, 3] = numbers
    elif element.tag == "scale":
        transform[:3, :3] = np.diag(numbers)
    elif element.tag == "lookat":
        eye, target, up = numbers.reshape(3, 3)
        axes = np.column_stack([np.cross(target - eye, up), up, eye - target])
        transform[:3, :3] = axes / np.linalg.norm(axes, axis=0)
        transform[:3, 3] = eye
    elif numbers[3] != 0:
        transform = _rotation(numbers[:3], math.radians(numbers[3]))
    return transform


def _rotation(axis: Floats, angle: float) -> Floats:
    length = np.linalg.norm(axis)
    # assimp does not normalise the axis, so RViz would show such a node distorted.
    if abs(length - 1) > 0.01 and abs(angle) > 1e-4:
        raise VertexRayError("the axis of a <rotate> is not of unit length; export the file again")
    return poses.turn(axis / (length or 1) * angle)
