"""The ray of each pixel of a camera, with the lens distortion of its CameraInfo undone."""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..errors import VertexRayError, suggest
from ..geometry.cloud import Points
from ..values import Floats

_ITERATIONS = 12
_STEP = 1e-6  # of a slope, for the derivatives
_TOLERANCE = 0.05  # pixels


class Intrinsics(NamedTuple):
    """A camera, in the pixels of the images that it sends. `distortion` is empty for a pinhole."""

    frame: str
    width: int
    height: int
    focal: tuple[float, float]
    center: tuple[float, float]
    model: str = ""
    distortion: tuple[float, ...] = ()


def _brown_conrady(x: Floats, y: Floats, coefficients: tuple[float, ...]) -> Floats:
    k1, k2, p1, p2, k3, k4, k5, k6 = (*coefficients, *[0.0] * 8)[:8]
    r2 = x * x + y * y
    radial = (1 + r2 * (k1 + r2 * (k2 + r2 * k3))) / (1 + r2 * (k4 + r2 * (k5 + r2 * k6)))
    across = x * radial + 2 * p1 * x * y + p2 * (r2 + 2 * x * x)
    down = y * radial + 2 * p2 * x * y + p1 * (r2 + 2 * y * y)
    return np.array([across, down])


def _equidistant(x: Floats, y: Floats, coefficients: tuple[float, ...]) -> Floats:
    radius = np.maximum(np.hypot(x, y), 1e-12)
    angle = np.arctan(radius)
    bent = angle * np.polyval([*coefficients[::-1], 1.0], angle * angle)
    return np.asarray(np.array([x, y]) * bent / radius)


# By distortion_model: the function, and the most coefficients that it takes.
_MODELS: dict[str, tuple[Callable[[Floats, Floats, tuple[float, ...]], Floats], int]] = {
    "plumb_bob": (_brown_conrady, 8),
    "rational_polynomial": (_brown_conrady, 8),
    "equidistant": (_equidistant, 4),
}


def check_lens(camera: Intrinsics) -> None:
    """Raise VertexRayError if the distortion cannot be undone."""
    if not camera.distortion:
        return
    if camera.model not in _MODELS:
        raise VertexRayError(
            f"its distortion_model is '{camera.model}'; {suggest(camera.model, _MODELS)}, or use "
            "the rectified image"
        )
    _, count = _MODELS[camera.model]
    if any(camera.distortion[count:]) or not np.isfinite(camera.distortion).all():
        raise VertexRayError(f"its distortion does not fit {camera.model}; use the rectified image")


@lru_cache(maxsize=16)
def ray_slopes(camera: Intrinsics) -> tuple[Points, Points]:
    """Return x and y at a depth of 1, to broadcast over an image. NaN where the model has none."""
    across = (np.arange(camera.width) - camera.center[0]) / camera.focal[0]
    down = (np.arange(camera.height)[:, None] - camera.center[1]) / camera.focal[1]
    if camera.distortion:
        with np.errstate(all="ignore"):
            across, down = _undistorted(camera, np.array(np.broadcast_arrays(across, down)))
    return across.astype(np.float32), down.astype(np.float32)


def _undistorted(camera: Intrinsics, seen: Floats) -> Floats:
    """Invert the lens by Newton's method. Slopes are (2, height, width)."""
    distort, coefficients = _MODELS[camera.model][0], camera.distortion
    slopes = seen.copy()
    for _ in range(_ITERATIONS):
        x, y = slopes
        here = distort(x, y, coefficients)
        error = seen - here
        is_found = np.abs(error).max(axis=0) * max(camera.focal) < _TOLERANCE
        if is_found.all():
            break
        a, c = (distort(x + _STEP, y, coefficients) - here) / _STEP
        b, d = (distort(x, y + _STEP, coefficients) - here) / _STEP
        step = np.array([d * error[0] - b * error[1], a * error[1] - c * error[0]])
        slopes += step / (a * d - b * c)
    # Past the radius at which a polynomial folds back, it has solutions on the far side.
    return np.where(is_found & ((slopes * seen).sum(axis=0) > -_STEP), slopes, np.nan)
