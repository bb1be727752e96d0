"""How a sensor's frames are filtered, thinned and remembered."""

from __future__ import annotations

import math
import reprlib
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import limits, values
from ..errors import VertexRayError
from ..kernel import _native
from ..scene.body import Role
from ..scene.pair_rules import PadRule
from ..scene.snapshot import Snapshot

USUAL_MEMORY = 5.0  # seconds
_MOST_PAST = 0.01  # metres by which a touch link may pass a surface
_HELD = "/held"


def held_name(sensor: str, gripper: int) -> str:
    """Return the name of the points of a sensor that one of the grippers carries."""
    return f"{sensor}{_HELD}{gripper + 1 if gripper else ''}"


def is_held(name: str) -> bool:
    """Return whether a carried object has such a name."""
    return _HELD in name


@dataclass(frozen=True)
class SensorOptions:
    """The options of a Sensor, which describes them. Make them with `checked`."""

    padding: float
    voxel: float = 0.01
    self_filter: float = 0.02
    memory: float | None = None
    min_points: int = 1
    range: tuple[float, float] = (0.0, math.inf)
    depth_scale: float | None = None
    shadow: float = 0.3
    touch_links: tuple[str, ...] = ()
    touch_speed: float = 0.05
    max_speed: float | None = None

    @staticmethod
    def checked(*, padding: float | None = None, **options: Any) -> SensorOptions:
        """Check the options that are given, and fill in the defaults."""
        given = SensorOptions(0.0, **options)
        voxel = values.number(given.voxel, "voxel", 1e-3, 10)
        self_filter = values.number(given.self_filter, "self_filter", 0, 10)
        if padding is None:
            padding = self_filter + voxel
        count = values.number(given.min_points, "min_points", 1, 10_000)
        if not count.is_integer():
            raise VertexRayError(f"min_points must be a whole number; got {count:g}")
        return SensorOptions(
            values.number(padding, "padding", 0, limits.MESH_SIZE),
            voxel,
            self_filter,
            _optional_number(given.memory, "memory", 0, math.inf),
            int(count),
            _checked_range(given.range),
            _optional_number(given.depth_scale, "depth_scale", 1e-9, 1e3),
            values.number(given.shadow, "shadow", 0, 10),
            values.texts(given.touch_links, "touch_links"),
            values.number(given.touch_speed, "touch_speed", 1e-3, 10),
            _optional_number(given.max_speed, "max_speed", 0, limits.SPEED),
        )

    @property
    def radius(self) -> float:
        """The radius of the ball that covers one voxel."""
        return _native.HALF_DIAGONAL * self.voxel

    def touch_rules(self, sensor: str) -> list[PadRule]:
        """Return the rules that let the touch links, and what they hold, come up to its points."""
        depth = self.radius + max(_MOST_PAST - self.voxel / 2, 0)  # a surface is anywhere in a cell
        rules = [PadRule(link, sensor, -depth) for link in self.touch_links]
        return [*rules, PadRule(f"*{_HELD}*", sensor, 0.0)] if rules else []

    def touching(self, scene: Snapshot) -> list[str]:
        """Return the bodies that those rules are about."""
        if not self.touch_links:
            return []
        return [
            body.name
            for body in scene.robot_bodies
            if body.name in self.touch_links or (body.role is Role.CARRIED and is_held(body.name))
        ]

    def padding_warning(self) -> str | None:
        """Say what can be missed if the padding does not reach past the self filter."""
        needed = self.self_filter + self.voxel
        if self.padding >= needed - 1e-9:
            return None
        return (
            f"padding {self.padding:g} is below self_filter + voxel ({needed:g}). Points within "
            f"{self.self_filter:g} m of the robot are left out, so something that comes that near "
            "can be missed until it touches; raise the padding or lower self_filter"
        )

    def for_kernel(self) -> _native.SensorOptions:
        """Return the options that the kernel needs."""
        return _native.SensorOptions(
            self.voxel,
            self.self_filter,
            USUAL_MEMORY if self.memory is None else self.memory,
            self.min_points,
            *self.range,
            limits.REMEMBERED_POINTS,
        )


def _optional_number(given: object, name: str, low: float, high: float) -> float | None:
    return None if given is None else values.number(given, name, low, high)


def _checked_range(given: object) -> tuple[float, float]:
    given = given.tolist() if isinstance(given, np.ndarray) else given
    ends = list(given) if isinstance(given, list | tuple) else [given]
    if len(ends) == 1:
        ends.insert(0, 0.0)
    if len(ends) == 2:
        nearest, farthest = (values.number(end, "range", 0, math.inf) for end in ends)
        if nearest < farthest:
            return nearest, farthest
    raise VertexRayError(
        "range must be the farthest distance in metres, or the nearest and the farthest; "
        f"got {reprlib.repr(given)}"
    )
