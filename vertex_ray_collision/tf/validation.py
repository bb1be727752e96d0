"""Finds the transforms that tf2 would drop, and those that cannot be a pose."""

from .. import limits
from ..wire.transforms import Transforms

_NORM_TOLERANCE = 0.01  # of a quaternion's squared norm, as in tf2


def faults_of(transforms: Transforms) -> list[str]:
    """Return what is wrong with each transform, or an empty list if all are valid."""
    names, _, values, magnitude, norm_error = transforms
    if names.valid and magnitude <= limits.COORDINATE and norm_error < _NORM_TOLERANCE:
        return []
    rows = zip(names.parents, names.children, values.tolist(), strict=True)
    faults = [_fault(parent, child, row) for parent, child, row in rows]
    return faults if any(faults) else []


def _fault(parent: str, child: str, row: list[float]) -> str:
    if not parent or not child or parent == child:
        return "has an empty frame name, or is its own parent; fix its publisher"
    if not all(abs(number) <= limits.COORDINATE for number in row):
        return "holds NaN or an infinite or huge number; fix its publisher"
    squared_norm = sum(number * number for number in row[3:])
    if squared_norm < 1e-12:
        return "has a zero quaternion; set its w to 1"
    if abs(squared_norm - 1) >= _NORM_TOLERANCE:
        return f"has a quaternion of length {squared_norm**0.5:.3g}; normalise it"
    return ""
