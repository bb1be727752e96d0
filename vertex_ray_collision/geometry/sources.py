"""Geometry as a URDF, a parameter or a marker describes it, before it is loaded."""

import os
import weakref
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from . import formats, primitives
from .cloud import Geometry, load_cloud_file, unit_warnings
from .mesh import Mesh, load_file

_ROS_1_AFTER_K = ("lunar", "melodic", "noetic", "one")


def rviz_turns_gltf() -> bool:
    """Returns whether the RViz of `ROS_DISTRO` turns glTF meshes from Y-up to Z-up.

    It does from Lyrical on, and in Rolling. Without ROS the answer is False, as in MoveIt.
    """
    distro = os.environ.get("ROS_DISTRO", "").strip().lower()
    return distro >= "l" and distro not in _ROS_1_AFTER_K  # releases are named alphabetically


@dataclass(frozen=True)
class Primitive:
    """A box (x, y, z), sphere (radius), cylinder or capsule (radius, length), then scaled."""

    kind: str
    size: tuple[float, ...]
    scale: tuple[float, ...] = (1.0, 1.0, 1.0)
    solid: bool | None = None

    def __str__(self) -> str:
        return f"{self.kind} " + " ".join(f"{value:g}" for value in self.size)


@dataclass(frozen=True)
class MeshFile:
    """A file that has been found; `resource` is how the user wrote it."""

    resource: str
    path: Path
    scale: tuple[float, ...] = (1.0, 1.0, 1.0)
    solid: bool | None = None
    y_up: bool = True

    def __str__(self) -> str:
        return self.resource


GeometrySource = Primitive | MeshFile

_built: weakref.WeakValueDictionary[Primitive, Mesh] = weakref.WeakValueDictionary()


def load(source: GeometrySource, read: formats.Reader = formats.read) -> Mesh:
    """Returns the mesh that `source` describes. Equal sources share one."""
    if isinstance(source, MeshFile):
        return load_file(source.path, source.scale, source.solid, source.y_up, read)
    if (mesh := _built.get(source)) is None:
        if source.kind == "box":
            vertices, faces = primitives.box(np.array(source.size))
        elif source.kind == "cylinder":
            vertices, faces = primitives.cylinder(*source.size)
        else:
            vertices, faces = primitives.capsule(*source.size)
        mesh = _built[source] = Mesh(vertices * source.scale, faces, source.solid)
    return mesh


def load_geometry(source: GeometrySource) -> Geometry:
    """Returns what `load` does, or a cloud for a file that holds only points."""
    if isinstance(source, MeshFile) and formats.holds_cloud(source.path):
        return load_cloud_file(source.path, source.scale)
    return load(source)


def warnings(source: GeometrySource, geometry: Geometry) -> list[str]:
    """Returns warnings about a loaded source, such as a size that suggests millimetres."""
    return unit_warnings(source.resource, geometry) if isinstance(source, MeshFile) else []
