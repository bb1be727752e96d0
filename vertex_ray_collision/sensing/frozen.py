"""Tells a driver that repeats one frame from a sensor before which nothing has changed."""

from typing import NamedTuple

import numpy as np

from ..errors import VertexRayError
from ..geometry.poses import apply, inverse
from ..values import Floats
from .rays import Rays, lengths

_FEWEST_RETURNS, _FEWEST_CHANGED = 50, 4
_MOVED = 0.01  # metres
_FLAT = 0.001  # metres; an image's rounding stays within it, and any real sensor's noise does not


class Showing(NamedTuple):
    """The first frame that showed the present returns, and the sensor's pose then."""

    rays: Rays
    pose: Floats


def first_showing(first: Showing | None, new: Showing) -> Showing:
    """Return `first` if the new frame repeats it, and else the new one.

    Raises:
        VertexRayError: It does, although the sensor or the robot in its view has moved since.
    """
    points = new.rays.points
    if first is None or len(points) < _FEWEST_RETURNS:
        return new
    if not np.array_equal(first.rays.points, points):
        return new
    if _robot_has_moved(first.rays, new.rays) or _view_has_moved(first, new):
        raise VertexRayError(
            "it is frozen: it repeats one frame while the sensor or the robot moves; restart the "
            "driver"
        )
    return first


def _robot_has_moved(first: Rays, new: Rays) -> bool:
    """The robot counts up to the returns, since it may move unseen behind them."""
    before, after = (np.minimum(rays.robot["range"], new.ranges) for rays in (first, new))
    return int(np.count_nonzero(np.abs(after - before) > _MOVED)) >= _FEWEST_CHANGED


def _view_has_moved(first: Showing, new: Showing) -> bool:
    """A simulated sensor that moves along an empty floor or wall does repeat its frame."""
    points = new.rays.points[new.rays.robot["explains"] == 0]
    moved = apply(inverse(first.pose) @ new.pose, points)
    if len(points) < _FEWEST_RETURNS or np.median(lengths(moved - points)) <= _MOVED:
        return False
    middle = points.mean(axis=0)
    normal = np.linalg.eigh(np.cov(points.T))[1][:, 0]
    is_flat = np.abs((points - middle) @ normal).max() <= _FLAT
    is_facing = abs(middle @ normal) > _MOVED  # unlike the plane of a scan
    return not (is_flat and is_facing and np.abs((moved - middle) @ normal).max() <= _MOVED)
