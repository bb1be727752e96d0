"""Queries on two meshes, without a scene."""

import math

import numpy as np
from numpy.typing import ArrayLike

from ..errors import VertexRayError
from ..geometry.mesh import Mesh
from ..geometry.poses import IDENTITY, rigid
from ..robot.robot import Element
from .body import Body, Role
from .layout import Layout
from .options import Options
from .results import Clearance, Contact
from .snapshot import Snapshot


def check_pair(
    a: Mesh,
    pose_a: ArrayLike,
    b: Mesh,
    pose_b: ArrayLike,
    method: str = "complete",
    center: str = "mean",
    sample_rate: float = 1.0,
    tolerance: float = 0.0,
    both_ways: bool = True,
) -> Contact:
    """Whether two meshes collide, and which rays hit.

    `complete` says whether they share a point. `inward` and `outward` are the classic vertex-ray
    tests: `center` is "mean" or "origin", `sample_rate` keeps every floor(1 / rate)-th vertex,
    `tolerance` lengthens the rays, and `both_ways=False` casts from `a` only.
    """
    options = Options(method, 0.0, True, center, sample_rate, tolerance, both_ways)
    contacts = _snapshot(a, pose_a, b, pose_b, options).contacts()
    return contacts[0] if contacts else Contact(False, ("a", "b"), bytes)


def distance(
    a: Mesh, pose_a: ArrayLike, b: Mesh, pose_b: ArrayLike, limit: float = math.inf
) -> Clearance:
    """The distance between two meshes, 0 when they collide, and their nearest points."""
    return _snapshot(a, pose_a, b, pose_b, Options()).clearance(None, limit)


def elements_of(mesh: object) -> tuple[Element, ...]:
    """A mesh as the one element of a body."""
    if not isinstance(mesh, Mesh):
        raise VertexRayError(f"expected a Mesh; got {type(mesh).__name__}. Make one with Mesh.load")
    return (Element(mesh, IDENTITY),)


def _snapshot(a: Mesh, pose_a: ArrayLike, b: Mesh, pose_b: ArrayLike, options: Options) -> Snapshot:
    bodies = Body("a", elements_of(a), Role.LINK), Body("b", elements_of(b))
    poses = np.array([rigid(pose_a, "pose_a"), rigid(pose_b, "pose_b")])
    return Snapshot(Layout(bodies, None, options, ()), poses)
