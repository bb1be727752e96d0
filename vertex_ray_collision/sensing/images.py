"""Recovers the image behind a depth camera's unorganised cloud, in which its fringe is found."""

import numpy as np

from .. import limits
from ..geometry.cloud import Points

_FEWEST_POINTS = 1000
_SPARSEST = 50  # pixels per point
_TOLERANCE = 0.1  # pixels


def as_image(points: Points) -> Points:
    """Return points as (height, width, 3) if they are a pinhole camera's pixels, row by row.

    Missing pixels become rows of zeros. Any other cloud is returned as it is. Either way, no
    return is lost or moved.
    """
    if points.ndim != 2 or len(points) < _FEWEST_POINTS:
        return points
    returns = points
    if not (points[:, 2] > 0).all():
        is_return = np.isfinite(points).all(axis=1) & points.any(axis=1)
        returns = points[is_return]
        if len(returns) < _FEWEST_POINTS or not (returns[:, 2] > 0).all():
            return points
    with np.errstate(all="ignore"):
        across, down = returns[:, 0] / returns[:, 2], returns[:, 1] / returns[:, 2]
        pitch = float(np.median(np.diff(across[:_FEWEST_POINTS])))
        if (columns := _indices(across, pitch)) is None:
            return points
        steps = np.diff(down)
        row_steps = steps[steps > pitch / 2]
        if not len(row_steps) or (rows := _indices(down, float(np.median(row_steps)))) is None:
            return points
    height, width = int(rows.max()) + 1, int(columns.max()) + 1
    if height * width > min(_SPARSEST * len(returns), limits.POINTS):
        return points
    pixels = rows.astype(np.intp) * width + columns.astype(np.intp)
    if not (pixels[1:] > pixels[:-1]).all():
        return points
    image = np.zeros((height, width, 3), points.dtype)
    whole_point = np.dtype((np.void, 3 * points.itemsize))
    image.view(whole_point).ravel()[pixels] = returns.view(whole_point).ravel()
    return image


def _indices(slopes: Points, pitch: float) -> Points | None:
    """Return the pixel of each slope, if all lie on a grid of about this pitch."""
    least, span = slopes.min(), float(np.ptp(slopes))
    if not 0 < pitch < span < limits.POINTS * pitch:
        return None
    places = (slopes - least) * (round(span / pitch) / span)
    indices: Points = np.rint(places)
    return indices if np.abs(places - indices).max() < _TOLERANCE else None
