"""Geometry that comes in a message. It is built when it is first needed."""

import hashlib
import weakref
from collections.abc import Callable, Hashable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..errors import VertexRayError
from ..geometry import sources
from ..geometry.mesh import Mesh
from ..geometry.poses import IDENTITY
from ..geometry.sources import Primitive
from ..robot.robot import Element
from ..values import Floats, Ints

Elements: TypeAlias = tuple[Element, ...]

QUICK = 4000  # triangles, which take some 4 ms; a shape that costs more is built beside the ticks
_PRIMITIVE_COSTS = {"box": 60, "cylinder": 150, "sphere": 1000}


class Shape:
    """Some geometry. Equal shapes that are in use are one object, so each is built once.

    Attributes:
        elements: Its meshes and clouds, once it is built. A bad shape has none.
        error: Why it is bad, once it is built.
    """

    def __init__(self, make: Callable[[], Elements], cost: int) -> None:
        self.elements: Elements | None = None
        self.error = ""
        self._make, self._cost = make, cost

    @property
    def cost(self) -> int:
        """About how many triangles `build` still has to make."""
        return self._cost if self.elements is None else 0

    def build(self) -> Elements:
        """Return the elements. Any thread may call this."""
        if self.elements is None:
            try:
                self.elements = self._make()
            except VertexRayError as error:
                self.error, self.elements = str(error), ()
        return self.elements


_in_use: weakref.WeakValueDictionary[Hashable, Shape] = weakref.WeakValueDictionary()


def shape(key: Hashable, make: Callable[[], Elements], cost: int) -> Shape:
    """Return the shape that `make` builds. `key` is equal only for equal shapes."""
    return _in_use.get(key) or _in_use.setdefault(key, Shape(make, cost))


def primitive(given: Primitive) -> Shape:
    """Return the shape of a box, a cylinder or a sphere."""

    def make() -> Elements:
        return (Element(sources.load(given), IDENTITY, str(given)),)

    return shape(given, make, _PRIMITIVE_COSTS[given.kind])


def triangles(vertices: Floats, faces: Ints) -> Shape:
    """Return the shape of a mesh."""

    def make() -> Elements:
        return (Element(Mesh(vertices, faces), IDENTITY, "triangle list"),)

    return shape((digest(vertices), digest(faces)), make, 60 + len(faces))


def digest(array: NDArray[Any]) -> bytes:
    """Return a key for an array's numbers."""
    return hashlib.sha1(np.ascontiguousarray(array).tobytes()).digest()
