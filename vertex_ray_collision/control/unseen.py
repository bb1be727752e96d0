"""Adds to the guard's scene what its sensors cannot rule out. None of it is a collision."""

from dataclasses import replace

from ..errors import VertexRayError
from ..geometry.poses import IDENTITY
from ..robot.robot import Element
from ..scene.body import Body, Role
from ..scene.snapshot import Snapshot
from ..sensing.sensed import NO_FRAME, sensors_of


def shadow_name(sensor: str) -> str:
    """Returns the name that a sensor's shadow has in a step's pairs."""
    return f"the shadow of {sensor}"


class Unseen:
    """The shadow behind each sensor's points, and the layer that its filter takes off a solid.

    Each follows the pair rules of the sensor, and a layer those of its solid too.
    """

    def __init__(self, margin: float) -> None:
        self._kept = margin / 2  # a layer this thin is kept clear anyway
        self._last: tuple[Snapshot, Snapshot] | None = None

    def added_to(self, scene: Snapshot) -> Snapshot:
        """Returns the scene with those bodies, or raises VertexRayError if a sensor is blind."""
        if not scene.table.sensed_bodies:
            return scene
        if self._last is None or self._last[0] is not scene:
            self._last = scene, self._extended(scene)
        return self._last[1]

    def _extended(self, scene: Snapshot) -> Snapshot:
        for body in scene.table.sensed_bodies:
            if body.sensed == NO_FRAME:
                raise VertexRayError(f"sensor '{body.name}' has had no good frame; give it one")
        builder = scene.edit()
        for sensor, known in sensors_of(scene).items():
            elements = (Element(known.shadow.cloud, IDENTITY),)
            padding = max(known.options.padding - known.options.radius, 0)  # its balls are larger
            shadow = Body(shadow_name(sensor), elements, padding=padding)
            builder.put(shadow, scene.pose(sensor), like=[sensor])
            for name, metres in known.fit.filters.items():
                solid = scene.table.get(name)
                if metres > self._kept and solid and solid.role is Role.OBSTACLE:
                    layer = replace(solid, name=f"what {sensor} takes for {name}")
                    layer = replace(layer, padding=metres - self._kept)
                    builder.put(layer, scene.pose(name), like=[sensor, name])
        return builder.snapshot()
