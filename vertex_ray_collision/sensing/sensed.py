"""What a sensor's obstacle tells the guard, and the other sensors, besides its points."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from threading import Event
from typing import Any

from ..geometry.cloud import Cloud
from ..kernel import _native
from ..scene.snapshot import Snapshot
from .arrivals import Arrivals
from .fit import Fit
from .options import SensorOptions
from .reach import reach_of

NO_FRAME = "no frame"  # in place of a Sensed, until the library's sensor has had one


class Shadow:
    """The space behind a sensor's points that no sensor has seen free. Only a guard needs it.

    It is worked out when it is first asked for.

    Attributes:
        latest: The cells of this one once it is worked out, and till then of the last that was.
    """

    def __init__(
        self, cast: Callable[[], _native.Shadow] | None, radius: float, latest: _native.Shadow
    ) -> None:
        self._cast, self._radius, self.latest = cast, radius, latest
        self._cloud = None if cast else Cloud([])

    @staticmethod
    def none() -> Shadow:
        """Return an empty one."""
        return Shadow(None, 0.0, _native.Shadow())

    def behind(
        self, voxels: _native.VoxelMemory, name: str, scene: Snapshot, options: SensorOptions
    ) -> Shadow:
        """Return the next one."""
        if not options.shadow:
            return self
        others = [known.view for other, known in sensors_of(scene).items() if other != name]
        views = [voxels.view, *(view for view in others if view)]
        touching = [scene.table.entry(body).slot for body in options.touching(scene)]
        radius, reach = _native.SHADOW_CELL * options.radius, reach_of(scene, options.padding)
        given = scene.world, voxels, views, options.shadow, reach, touching, self.latest
        return Shadow(lambda: _native.cast_shadow(*given), radius, self.latest)

    def prepare(self) -> None:
        """Work it out, if that has not been done."""
        if (cast := self._cast) is not None:
            self.latest = cast()
            self._cloud, self._cast = Cloud._from_kernel(self.latest.cloud, self._radius), None

    @property
    def cloud(self) -> Cloud:
        """Balls that cover it, in the frame of the sensor's points."""
        self.prepare()
        assert self._cloud is not None
        return self._cloud

    def __reduce__(self) -> tuple[Any, ...]:
        return Shadow.none, (), {"_cloud": self.cloud}


@dataclass(frozen=True, eq=False)
class Sensed:
    """One sensor after one frame.

    Attributes:
        view: What that frame showed.
        guarded: A guard sets it. Each later frame then comes with its shadow and its arrivals.
    """

    options: SensorOptions
    fit: Fit
    shadow: Shadow
    view: _native.View | None = None
    arrivals: Arrivals = field(default_factory=Arrivals)
    guarded: Event = field(default_factory=Event)

    def __reduce__(self) -> tuple[Any, ...]:
        return Sensed, (self.options, self.fit, self.shadow)


def sensors_of(scene: Snapshot) -> dict[str, Sensed]:
    """Return what is known of each sensor that has had a frame, by the name of its obstacle."""
    bodies = scene.table.sensed_bodies
    return {body.name: body.sensed for body in bodies if isinstance(body.sensed, Sensed)}
