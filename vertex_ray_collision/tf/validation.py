"""Finds the transforms that tf2 would drop, and those that cannot be a pose."""

import numpy as np

from .. import limits
from ..values import Floats
from ..wire.transforms import Names

_NORM_TOLERANCE = 0.01  # of a quaternion's squared norm, as in tf2
_QUATERNION = np.array([0.0, 0, 0, 1, 1, 1, 1])


def faults_of(names: Names, values: Floats) -> list[str]:
    """Return what is wrong with each transform, or an empty list if all are valid."""
    if names.valid and np.vdot(values, values) <= limits.COORDINATE**2:
        errors = (values * values) @ _QUATERNION - 1
        if np.vdot(errors, errors) < _NORM_TOLERANCE**2:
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
