"""Point cloud files: PCD, and PLY without faces."""

import re
from pathlib import Path

import numpy as np

from ... import limits
from ...errors import VertexRayError, explain
from ...values import Floats
from ..resources import read_bytes
from . import pcd, ply, ply_elements

SUFFIXES = (".pcd", ".ply")
_PLY_FACES = re.compile(rb"element\s+(face|tristrips)\s+0*[1-9]")


def holds_cloud(path: Path) -> bool:
    """Returns whether a file is to be read as points and not as a mesh."""
    if path.suffix.lower() != ".ply":
        return path.suffix.lower() == ".pcd"
    header, found, _ = read_bytes(path, limits.MESH_FILE_BYTES).partition(b"end_header")
    return bool(found) and not _PLY_FACES.search(header)


def read(path: Path) -> Floats:
    """Returns a file's points, (n, 3). Those of a PLY mesh are its vertices."""
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES:
        raise VertexRayError(f"unknown cloud format '{suffix}'; use PCD or PLY")
    data = read_bytes(path, limits.MESH_FILE_BYTES)
    try:
        with np.errstate(all="ignore"):
            points = pcd.parse(data) if suffix == ".pcd" else ply.positions(ply_elements.read(data))
    except VertexRayError:
        raise
    except Exception as error:  # parsing may raise anything at all on a damaged file
        raise VertexRayError(
            f"not a valid {suffix} file ({explain(error)[:200]}); save it again"
        ) from error
    if not np.isfinite(points).all(axis=1).any():
        raise VertexRayError("the file holds no valid point; record it again")
    return points
