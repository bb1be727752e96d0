"""Mesh files to vertices and faces, with an error wherever geometry would be lost."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np

from ... import limits
from ...errors import VertexRayError, explain
from .. import resources
from ..resources import Fingerprint, read_bytes
from . import collada, gltf, obj, ply, stl
from .triangles import Triangles, check_triangle_count

__all__ = ["SUFFIXES", "Reader", "check_triangle_count", "fingerprint", "read"]

Reader: TypeAlias = Callable[[Path, bool], Triangles]

_PARSERS = {".stl": stl.parse, ".obj": obj.parse, ".dae": collada.parse, ".ply": ply.parse}
_GLTF = (".gltf", ".glb")
SUFFIXES = (*_PARSERS, *_GLTF)


class MeshFingerprint(NamedTuple):
    """The fingerprints of a mesh file and of the files that it takes geometry from."""

    files: tuple[Fingerprint, ...]

    @property
    def size(self) -> int:
        """The bytes in all of the files."""
        return sum(file.size for file in self.files)


def fingerprint(path: Path) -> MeshFingerprint:
    """Returns a key that changes whenever the mesh in a file may have, as when a .bin does."""
    own = resources.fingerprint(path)
    addresses = _buffer_addresses(path, own) if path.suffix.lower() in _GLTF else ()
    others = (resources.resolve(address, (), path.parent) for address in addresses)
    return MeshFingerprint((own, *map(resources.fingerprint, others)))


@lru_cache(maxsize=4096)
def _buffer_addresses(path: Path, _content: Fingerprint) -> tuple[str, ...]:
    data = read_bytes(path, limits.MESH_FILE_BYTES)
    try:
        return tuple(gltf.buffer_addresses(data))
    except Exception:  # `read` will say what is wrong with the file
        return ()


def read(path: Path, y_up: bool) -> Triangles:
    """Returns all triangles in a file, in metres where the format has units."""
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
    except MemoryError:
        raise VertexRayError("the mesh does not fit in memory; simplify it") from None
    except Exception as error:  # parsing may raise anything at all on a damaged file
        raise VertexRayError(
            f"not a valid {suffix} file ({explain(error)[:200]}); export it again"
        ) from error
    if len(faces) == 0:
        raise VertexRayError("the file holds no triangles; export surfaces, not points or lines")
    return vertices, faces
