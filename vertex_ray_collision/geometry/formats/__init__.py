"""Mesh files to vertices and faces, with an error wherever geometry would be lost."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeAlias

import numpy as np

from ... import limits
from ...errors import VertexRayError, explain
from ..resources import read_bytes
from . import collada, gltf, obj, ply, stl
from .triangles import Triangles, check_triangle_count

__all__ = ["SUFFIXES", "Reader", "check_triangle_count", "read"]

Reader: TypeAlias = Callable[[Path, bool], Triangles]

_PARSERS = {".stl": stl.parse, ".obj": obj.parse, ".dae": collada.parse, ".ply": ply.parse}
SUFFIXES = (*_PARSERS, ".gltf", ".glb")


def read(path: Path, y_up: bool) -> Triangles:
    """All triangles in a file, in metres where the format has units."""
    data = read_bytes(path, limits.MESH_FILE_BYTES)
    suffix = path.suffix.lower()
    if not data or data.isspace():
        raise VertexRayError("the file is empty; export the mesh again")
    if data.startswith(b"version https://git-lfs"):
        raise VertexRayError("the file is a Git LFS pointer, not a mesh; run `git lfs pull`")
    if suffix not in SUFFIXES:
        raise VertexRayError(f"unknown mesh format '{suffix}'; use STL, OBJ, DAE, PLY, glTF or GLB")
    try:
        with np.errstate(all="ignore"):  # Mesh refuses what is not finite
            parse = _PARSERS.get(suffix)
            vertices, faces = parse(data) if parse else gltf.parse(data, path.parent, y_up)
    except VertexRayError:
        raise
    except ImportError as error:
        package = "pycollada" if error.name == "collada" else "trimesh"
        raise VertexRayError(f"reading {suffix} needs {package} ({error}); install it") from error
    except Exception as error:  # the libraries raise anything at all on a damaged file
        raise VertexRayError(
            f"not a valid {suffix} file ({explain(error)[:200]}); export it again"
        ) from error
    if len(faces) == 0:
        raise VertexRayError("the file holds no triangles; export surfaces, not points or lines")
    return vertices, faces
