"""The triangles of trimesh's own objects, and of the formats that only trimesh reads here."""

import io
import re
import zipfile
from types import ModuleType
from typing import Any

import numpy as np

from ... import limits
from ...errors import VertexRayError, required_module
from ...values import Floats
from ..files import decode
from ..poses import IDENTITY
from .triangles import Triangles, join

SUFFIXES = (".3mf", ".off", ".step", ".stp")


def import_trimesh(purpose: str) -> ModuleType:
    """Returns the module. It is slow to import, so that waits until it is needed."""
    with required_module("trimesh", purpose):
        import trimesh
    module: ModuleType = trimesh
    return module


def triangles_of(given: Any) -> Triangles:
    """Returns those of a Trimesh, or of every instance in a Scene, with its transform."""
    trimesh = import_trimesh("converting a mesh")
    instances: list[tuple[Floats, Any]]
    if isinstance(given, trimesh.Trimesh):
        instances = [(IDENTITY, given)]
    elif isinstance(given, trimesh.Scene):
        nodes = (given.graph[node] for node in given.graph.nodes_geometry)
        instances = [(transform, given.geometry[name]) for transform, name in nodes]
    else:
        raise VertexRayError(f"expected a trimesh.Trimesh or Scene; got {type(given).__name__}")
    if any(isinstance(it, trimesh.PointCloud) for _, it in instances):
        raise VertexRayError("the scene holds points; take them out, and give them as a Cloud")
    meshes = [(transform, it) for transform, it in instances if isinstance(it, trimesh.Trimesh)]
    return join([(at, (np.asarray(it.vertices), np.asarray(it.faces))) for at, it in meshes])


def parse(data: bytes, suffix: str) -> Triangles:
    """Reads a file in one of `SUFFIXES`, in metres where it has a unit."""
    trimesh = import_trimesh(f"reading {suffix} files")
    if suffix == ".3mf":
        size = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist())
        limits.check_unpacked(size)
    elif suffix == ".off":
        data = _whole_off(data)
    try:
        scene = trimesh.load(io.BytesIO(data), suffix[1:], process=False, force="scene")
    except ImportError as error:
        raise VertexRayError(f"trimesh lacks a package for {suffix} files: {error}") from None
    units = {mesh.units for mesh in scene.geometry.values()} - {None}
    vertices, faces = triangles_of(scene)
    return vertices * (trimesh.units.unit_conversion(*units, "meters") if units else 1), faces


def _whole_off(data: bytes) -> bytes:
    """trimesh reads a file that ends early, or holds more than it says, in part."""
    text = re.sub("#.*", "", decode(data))
    header, *rows = filter(None, map(str.split, text.partition("OFF")[2].splitlines()))
    if len(rows) != int(header[0]) + int(header[1]) or len(rows[-1]) <= int(rows[-1][0]):
        raise VertexRayError("the file does not hold what its header promises; export it again")
    return text.encode()
