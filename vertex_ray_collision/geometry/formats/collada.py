"""COLLADA, through pycollada, the reader under trimesh. It is called directly because trimesh
drops the file's unit and passes over broken geometry."""

import io
import re
from collections.abc import Iterator
from typing import Any
from xml.etree import ElementTree

import numpy as np

from ... import limits
from ...errors import VertexRayError
from .. import xml_tree
from ..poses import apply
from .triangles import Triangles, join, triangulate

_LIBRARIES = ("library_geometries", "library_nodes", "library_visual_scenes", "scene")
_TRANSFORMS = ("matrix", "translate", "rotate", "scale", "lookat")
_SURFACES = ("triangles", "polylist", "polygons", "tristrips", "trifans")
_MOST_INSTANCES = 100_000


def parse(data: bytes) -> Triangles:
    """As in RViz 2: the unit and all node transforms apply, and `up_axis` does not."""
    import collada

    root = xml_tree.parse(xml_tree.decode(data), "COLLADA", 5 * limits.XML_TAGS)
    unit = root.find("asset/unit")
    metres = float(unit.get("meter", "1").replace(",", ".")) if unit is not None else 1.0
    if not metres > 0:
        raise VertexRayError(f"the unit must be above 0 metres; got {metres}")
    _keep_geometry(root)
    _check_instances(root)
    document = collada.Collada(io.BytesIO(ElementTree.tostring(root)))
    if not document.scenes:
        raise VertexRayError("the file has no visual scene; export it again")
    vertices, faces = join(_instances(document.scene or document.scenes[0]))
    return vertices * metres, faces


def _instances(scene: Any) -> Iterator[Triangles]:
    for geometry in scene.objects("geometry"):
        for primitive in geometry.original.primitives:
            if len(primitive) == 0:
                continue
            vertices = primitive.vertex.astype(np.float64)
            indices = primitive.vertex_index.ravel()
            counts = getattr(primitive, "vcounts", np.full(len(indices) // 3, 3))
            if counts.sum() != len(indices) or counts.min() < 0:
                raise VertexRayError("a polygon list does not match its counts; export it again")
            faces = triangulate(vertices, indices, counts)
            yield apply(geometry.matrix.astype(np.float64), vertices), faces


def _keep_geometry(root: ElementTree.Element) -> None:
    """Removes materials, normals and the like, so that faults in them cannot matter."""
    skins = {f"#{c.get('id')}": c for c in root.iterfind("library_controllers/controller")}
    root[:] = [library for library in root if library.tag in _LIBRARIES]
    root.attrib = {"xmlns": "http://www.collada.org/2005/11/COLLADASchema", "version": "1.4.1"}
    for node in [*root.iter("node"), *root.iter("visual_scene")]:
        if node.find("skew") is not None or any(
            instance.get("url") in skins for instance in node.iterfind("instance_controller")
        ):
            raise VertexRayError("skinned or skewed nodes cannot be read; export a static mesh")
        node[:] = [
            c for c in node if c.tag in (*_TRANSFORMS, "node", "instance_node", "instance_geometry")
        ]
    for instance in root.iter("instance_geometry"):
        instance[:] = []
    for geometry in root.iter("geometry"):
        geometry[:] = geometry.findall("mesh")
    for mesh in root.iter("mesh"):
        _keep_positions(mesh)


def _keep_positions(mesh: ElementTree.Element) -> None:
    positions = mesh.find("vertices/input[@semantic='POSITION']")
    if positions is None:
        raise VertexRayError("a mesh has no positions; export it again")
    address = positions.get("source", "")
    mesh[:] = [
        part
        for part in mesh
        if part.tag == "vertices"
        or (part.tag == "source" and f"#{part.get('id')}" == address)
        or (part.tag in _SURFACES and any((p.text or "").strip() for p in part.iter("p")))
    ]
    for part in mesh:
        if part.tag == "vertices":
            part[:] = [positions]
        elif part.tag == "source":
            numbers = part.find("float_array")
            words = (numbers.text or "").split() if numbers is not None else []
            if re.search(r"[^-+.\deE]", "".join(words)):  # pycollada would read NaN as 0
                raise VertexRayError("a position is not a finite number; export the mesh again")
        else:
            if part.find("ph") is not None:
                raise VertexRayError("polygons with holes cannot be read; export triangles")
            inputs = part.findall("input")
            for other in inputs:
                if other.get("semantic") != "VERTEX":  # keeps its place in the index list
                    other.attrib.update(semantic="COLOR", source=address)
            stride = 1 + max(int(i.get("offset", "0")) for i in inputs)
            held = sum(len((p.text or "").split()) for p in part.iter("p")) // (3 * stride)
            if part.tag == "triangles" and held < int(part.get("count", "0")):
                raise VertexRayError(
                    "a mesh holds fewer triangles than it promises; export it again"
                )


def _check_instances(root: ElementTree.Element) -> None:
    """Refuses nodes that contain themselves, or multiply past all reason."""
    named = {f"#{node.get('id')}": node for node in root.iter("node")}
    pending = [(node, 0) for node in root.iter("visual_scene")]
    for _ in range(_MOST_INSTANCES):
        if not pending:
            return
        node, depth = pending.pop()
        if depth > limits.XML_DEPTH:
            break
        pending += [(inner, depth + 1) for inner in node.iterfind("node")]
        for instance in node.iterfind("instance_node"):
            if (inner := named.get(instance.get("url", ""))) is None:
                raise VertexRayError(f"node {instance.get('url')} is not in the file")
            pending.append((inner, depth + 1))
    raise VertexRayError(
        f"nodes contain themselves or number over {_MOST_INSTANCES:,}; flatten them"
    )
