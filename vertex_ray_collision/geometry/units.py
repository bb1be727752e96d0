"""Checks on the scale and the size of geometry from a file."""

import numpy as np

from .. import limits
from ..errors import VertexRayError
from ..values import Floats


def check_scale(scale: Floats) -> None:
    """Raises if the factors for x, y and z would flatten the geometry or make it overflow."""
    if not (np.abs(scale) > 1e-12).all() or np.abs(scale).max() > limits.COORDINATE:
        raise VertexRayError(f"scale must be neither zero nor huge; got {scale.tolist()}")


def format_size(size: Floats) -> str:
    """Returns extents in metres as text for messages."""
    return " x ".join(f"{side:.3g}" for side in size) + " m"


def millimetre_warning(name: str, size: Floats, suspect: float) -> str | None:
    """Returns a warning if any extent reaches `suspect` metres, as one in millimetres would."""
    if size.max() < suspect:
        return None
    return f"{name} measures {format_size(size)}; if it is in millimetres, set its scale to 0.001"
