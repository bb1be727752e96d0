"""What a sensor knows, and how one more frame changes it."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np

from ..geometry.cloud import Cloud, Points
from ..kernel import _native
from ..scene.body import Role
from ..scene.snapshot import Snapshot
from ..values import Floats
from .options import SensorOptions


@dataclass(frozen=True, eq=False)
class Memory:
    """The voxels that a sensor takes to be occupied, as a cloud in the world frame. Immutable.

    Attributes:
        objects: The modelled objects, by name and role, that the last frame was filtered with.
    """

    cloud: Cloud = field(default_factory=lambda: Cloud([]))
    voxels: _native.VoxelMemory = field(default_factory=_native.VoxelMemory)
    objects: frozenset[tuple[str, Role]] = frozenset()

    def after_frame(
        self,
        points: Points,
        world_from_sensor: Floats,
        elapsed: float,
        snapshot: Snapshot,
        options: SensorOptions,
        origin_known: bool = True,
    ) -> Memory:
        """Return the memory after one more frame. The work is done without the GIL.

        Args:
            points: The frame, as `checked_points` returns it.
            world_from_sensor: The sensor's pose when it took the frame.
            elapsed: The seconds since the frame before.
            snapshot: The scene as it stood then. Bodies without a pose filter nothing.
            options: The sensor's options.
            origin_known: False if the rays may start elsewhere than at `world_from_sensor`. Then
                `range` is not applied, and only what the robot cannot be hiding is forgotten.
        """
        if not origin_known:
            options = replace(options, range=(0.0, np.inf))
        objects = {(body.name, body.role) for body in snapshot.bodies if body.role is not Role.LINK}
        new = {key for key in objects - self.objects if snapshot.pose(key[0]) is not None}
        voxels = _native.take_frame(
            snapshot.world,
            points,
            np.ascontiguousarray(world_from_sensor),
            origin_known,
            elapsed,
            sorted(snapshot.table.entry(name).slot for name, _ in new),
            options.for_kernel(),
            self.voxels,
        )
        cloud = Cloud._from_kernel(voxels.cloud, options.radius)
        return Memory(cloud, voxels, (self.objects & objects) | new)

    def overflow_warning(self) -> str | None:
        """Say so if the last frame pushed remembered points out for lack of room."""
        if self.voxels.horizon == np.inf:
            return None
        return (
            "the memory is full, so the remembered points farthest from the robot are dropped; "
            "raise voxel, or lower memory or range"
        )
