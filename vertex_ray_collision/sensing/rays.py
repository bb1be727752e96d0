"""A sample of a frame's returns, and what the scene has along their rays."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..geometry.cloud import Points
from ..kernel import _native
from ..scene.snapshot import Snapshot
from ..values import Floats
from .options import SensorOptions

_SAMPLES = 4000
_LONGEST = 1e15  # metres; anything farther is no return
# As `Meeting` in the kernel's frame.hpp.
_MEETING = np.dtype([(n, "f8") for n in ("range", "cosine", "slot", "side", "passes", "explains")])


class Rays(NamedTuple):
    """Some returns in the sensor's frame, (n, 3), and where their rays first meet known bodies."""

    points: Floats
    ranges: Floats
    robot: NDArray[Any]
    solid: NDArray[Any]

    @staticmethod
    def traced(points: Floats, pose: Floats, scene: Snapshot, options: SensorOptions) -> "Rays":
        """Trace the rays of some returns from a sensor at `pose`."""
        points, pose = np.ascontiguousarray(points), np.ascontiguousarray(pose)
        rows = _native.trace_rays(scene.world, points, pose, options.for_kernel())
        robot, solid = np.frombuffer(rows, _MEETING).reshape(-1, 2).T
        return Rays(points, lengths(points), robot, solid)


def sampled(points: Points) -> Floats:
    """Return a few thousand evenly spread rays of a frame, (n, 3), with a return or without."""
    share = max(points.size // 3 // _SAMPLES, 1)
    step = math.isqrt(share)
    some = points[::step, ::step] if points.ndim == 3 else points[:: share - 1 | 1]
    return _by_axis(some).T


def returns_among(rays: Points, nearest: float = 0.0) -> Floats:
    """Return the rows, (n, 3), that are returns from at least `nearest` metres."""
    rows = rays.reshape(-1, 3).astype(np.float64, copy=False)
    ranges = lengths(rows)
    is_return = (ranges >= max(nearest, 1 / _LONGEST)) & (ranges < _LONGEST)
    return rows if is_return.all() else rows.T.compress(is_return, axis=1).T


def lengths(rows: Floats) -> Floats:
    """Return the length of each row."""
    with np.errstate(all="ignore"):
        return np.asarray(np.sqrt(np.einsum("ij,ij->i", rows, rows)))


def pixel_angle(points: Points) -> float:
    """Return the radians between two neighbours in an image's row; infinite if there are none."""
    if points.ndim != 3:
        return math.inf
    step = math.isqrt(max(points.size // 3 // _SAMPLES, 1))
    left, right = (_by_axis(it[::step, ::step]) for it in (points[:, :-1], points[:, 1:]))
    with np.errstate(all="ignore"):
        angles = lengths((left / lengths(left.T) - right / lengths(right.T)).T)
    angles = angles[angles > 0]
    return float(np.median(angles)) if len(angles) else math.inf


def _by_axis(points: Points) -> Floats:
    """Return a copy as (3, n). NumPy is several times faster along long rows than along threes."""
    return np.moveaxis(points, -1, 0).astype(np.float64, order="C").reshape(3, -1)
