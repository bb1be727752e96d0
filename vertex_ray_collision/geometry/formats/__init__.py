"""Mesh and cloud files to arrays, with an error wherever geometry would be lost."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import TypeAlias

import numpy as np

from ... import limits
from ...errors import VertexRayError, explain, listed
from ...values import Floats
from .. import files, resources
from ..files import Fingerprint, read_bytes
from . import collada, counts, gltf, obj, pcd, ply, ply_elements, stl, through_trimesh
from .triangles import Triangles

Reader: TypeAlias = Callable[[Path, bool], Triangles]

_PARSERS = {".stl": stl.parse, ".obj": obj.parse, ".dae": collada.parse, ".ply": ply.parse}
_GLTF = (".gltf", ".glb")
SUFFIXES = (*_PARSERS, *_GLTF, *through_trimesh.SUFFIXES)


def fingerprints(path: Path) -> tuple[Fingerprint, ...]:
    """Returns those of a mesh file and of the files that it takes geometry from, as a .bin."""
    own = files.fingerprint(path)
    addresses = _buffer_addresses(path, own) if path.suffix.lower() in _GLTF else ()
    others = (resources.resolve(address, (), path.parent) for address in addresses)
    return own, *map(files.fingerprint, others)


@lru_cache(maxsize=4096)
def _buffer_addresses(path: Path, _content: Fingerprint) -> tuple[str, ...]:
    data = read_bytes(path, limits.MESH_FILE_BYTES)
    try:
        return tuple(gltf.buffer_addresses(data))
    except Exception:  # `read` will say what is wrong with the file
        return ()


def read(path: Path, y_up: bool) -> Triangles:
    """Returns all triangles in a file, in metres where the format has units."""
    limits.check_triangles(counts.triangles(path))
    with _content(path, SUFFIXES, "mesh") as (suffix, data):
        if suffix in _PARSERS:
            vertices, faces = _PARSERS[suffix](data)
        elif suffix in _GLTF:
            vertices, faces = gltf.parse(data, path.parent, y_up)
        else:
            vertices, faces = through_trimesh.parse(data, suffix)
    if len(faces) == 0:
        raise VertexRayError("the file holds no triangles; export surfaces, not points or lines")
    return vertices, faces


def holds_cloud(path: Path) -> bool:
    """Returns whether a file is to be read as points: a PCD file, or a PLY file without faces."""
    suffix = path.suffix.lower()
    return suffix == ".pcd" or (suffix == ".ply" and not counts.triangles(path))


def read_points(path: Path) -> Floats:
    """Returns a file's points, (n, 3). Those of a PLY mesh are its vertices."""
    limits.check_points(counts.points(path))
    with _content(path, (".pcd", ".ply"), "cloud") as (suffix, data):
        points = pcd.parse(data) if suffix == ".pcd" else ply.positions(ply_elements.read(data))
    if not np.isfinite(points).all(axis=1).any():
        raise VertexRayError("the file holds no valid point; record it again")
    return points


@contextmanager
def _content(path: Path, suffixes: tuple[str, ...], kind: str) -> Iterator[tuple[str, bytes]]:
    """Yields a file's suffix and bytes, and words whatever their parsing raises."""
    suffix, data = path.suffix.lower(), read_bytes(path, limits.MESH_FILE_BYTES)
    if not data or data.isspace():
        raise VertexRayError(f"the file is empty; export the {kind} again")
    if data.startswith(b"version https://git-lfs"):
        raise VertexRayError(f"the file is a Git LFS pointer, not a {kind}; run `git lfs pull`")
    if suffix not in suffixes:
        raise VertexRayError(f"unknown {kind} format '{suffix}'; use {listed(suffixes)}")
    try:
        with np.errstate(all="ignore"):  # what is not finite is dealt with afterwards
            yield suffix, data
    except VertexRayError:
        raise
    except MemoryError:
        raise VertexRayError(f"the {kind} does not fit in memory; simplify it") from None
    except Exception as error:  # parsing may raise anything at all on a damaged file
        raise VertexRayError(
            f"not a valid {suffix} file ({explain(error)[:200]}); export it again"
        ) from error
