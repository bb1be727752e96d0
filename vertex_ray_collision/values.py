"""Checks on the numbers, arrays and names that callers pass in."""

import math
import numbers
import reprlib
from collections.abc import Collection
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import limits
from .errors import VertexRayError, suggest

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray["np.integer[Any]"]  # quoted for NumPy 1.21
Bools: TypeAlias = NDArray[np.bool_]


def number(value: object, name: str, low: float = 0.0, high: float = limits.COORDINATE) -> float:
    """`value` as a float from `low` to `high`."""
    if type(value) is float or (isinstance(value, numbers.Real) and not isinstance(value, bool)):
        result = math.inf if isinstance(value, int) and abs(value) > 1e300 else float(value)
        if low <= result <= high:
            return result
    span = f"at least {low:g}" if high >= limits.COORDINATE else f"from {low:g} to {high:g}"
    raise VertexRayError(f"{name} must be a number, {span}; got {reprlib.repr(value)}")


def positive(value: object, name: str) -> float:
    """`value` as a length above zero."""
    return number(value, name, 1e-9, limits.MESH_SIZE)


def flag(value: object, name: str) -> bool:
    """`value` as a bool; nothing else is taken for one."""
    if not isinstance(value, bool | np.bool_):
        raise VertexRayError(f"{name} must be true or false; got {reprlib.repr(value)}")
    return bool(value)


def choice(value: object, name: str, choices: Collection[str]) -> str:
    """`value` if it is one of `choices`."""
    if not isinstance(value, str) or value not in choices:
        raise VertexRayError(f"unknown {name} {reprlib.repr(value)}; {suggest(value, choices)}")
    return value


def text(value: object, name: str) -> str:
    """`value` if it is a string."""
    if not isinstance(value, str):
        raise VertexRayError(f"{name} must be text; got {value!r}")
    return value


def as_array(value: object) -> NDArray[Any]:
    """`value` as an array. What is ragged becomes one object, which no check on numbers passes."""
    try:
        return np.asarray(value)
    except (TypeError, ValueError):
        return np.asarray(None)


def floats(value: object, name: str, shape: tuple[int, ...]) -> Floats:
    """A finite, C-contiguous copy of `value`. In `shape`, -1 stands for any length."""
    given = as_array(value)
    if given.dtype.kind not in "fiu":
        raise VertexRayError(f"{name} must hold only numbers; got {reprlib.repr(value)}")
    if given.ndim != len(shape) or any(
        wanted not in (-1, got) for wanted, got in zip(shape, given.shape, strict=True)
    ):
        wanted_shape = str(shape).replace("-1", "n")
        raise VertexRayError(f"{name} must have the shape {wanted_shape}; got {given.shape}")
    if not np.isfinite(given).all():
        raise VertexRayError(f"{name} must be finite; it holds NaN or infinity")
    return np.array(given, dtype=np.float64, order="C")


def triple(value: object, name: str) -> Floats:
    """Three finite numbers; one number stands for all three."""
    if isinstance(value, numbers.Real):
        value = [value] * 3
    elif isinstance(value, list | tuple | np.ndarray) and np.shape(np.array(value, object)) == (1,):
        value = [value[0]] * 3
    return floats(value, name, (3,))


def scale(value: object) -> Floats:
    """Factors for x, y and z that neither flatten geometry nor make it overflow."""
    factors = triple(value, "scale")
    if not (np.abs(factors) > 1e-12).all() or np.abs(factors).max() > limits.COORDINATE:
        raise VertexRayError(f"scale must be neither zero nor huge; got {factors.tolist()}")
    return factors


def texts(value: object, name: str) -> tuple[str, ...]:
    """`value` as strings, less the blank ones. One string, or None, stands for a list."""
    if value is None:
        return ()
    items = [value] if isinstance(value, str) else value
    if not isinstance(items, list | tuple) or not all(isinstance(item, str) for item in items):
        raise VertexRayError(f"{name} must be a list of strings; got {value!r}")
    return tuple(item for item in items if item.strip())
