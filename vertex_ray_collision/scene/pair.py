"""Queries on two meshes, without a scene."""

import math
from functools import partial

from numpy.typing import ArrayLike

from ..geometry.cloud import Geometry, checked_geometry
from ..geometry.poses import rigid
from ..kernel import _native
from .options import Options
from .results import Clearance, Contact
from .snapshot import clearance

_NAMES = ("a", "b")
_EXACT = Options()


def check_pair(
    a: Geometry,
    pose_a: ArrayLike,
    b: Geometry,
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
    world = _world(a, pose_a, b, pose_b, options)
    if world.contacts(None):
        return Contact(True, _NAMES, partial(world.hits, None, 0, 1))
    return Contact(False, _NAMES, bytes)


def distance(
    a: Geometry, pose_a: ArrayLike, b: Geometry, pose_b: ArrayLike, limit: float = math.inf
) -> Clearance:
    """The distance between two meshes, 0 when they collide, and their nearest points."""
    return clearance(_world(a, pose_a, b, pose_b, _EXACT), _NAMES.__getitem__, None, limit)


def _world(
    a: Geometry, pose_a: ArrayLike, b: Geometry, pose_b: ArrayLike, options: Options
) -> _native.World:
    """Goes straight to the kernel, since one pair needs no names or rules."""
    shape_a, shape_b = checked_geometry(a)._shape, checked_geometry(b)._shape
    poses = rigid(pose_a, "pose_a"), rigid(pose_b, "pose_b")
    return _native.World.of_pair(shape_a, poses[0], shape_b, poses[1], options.for_kernel())
