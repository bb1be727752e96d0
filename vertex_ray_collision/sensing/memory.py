"""What a sensor knows, and how one more frame changes it."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from ..geometry.cloud import Cloud, Points
from ..kernel import _native
from ..scene.snapshot import Snapshot
from ..values import Floats
from .options import SensorOptions


@dataclass(frozen=True, eq=False)
class Memory:
    """The voxels that a sensor takes to be occupied, as a cloud in the world frame. Immutable."""

    cloud: Cloud = field(default_factory=lambda: Cloud([]))
    voxels: _native.VoxelMemory = field(default_factory=_native.VoxelMemory)

    def after_frame(
        self,
        points: Points,
        world_from_sensor: Floats,
        elapsed: float,
        snapshot: Snapshot,
        options: SensorOptions,
    ) -> Memory:
        """Return the memory after one more frame. The work is done without the GIL.

        Args:
            points: The frame, as `checked_points` returns it.
            world_from_sensor: The sensor's pose when it took the frame.
            elapsed: The seconds since the frame before.
            snapshot: The scene as it stood then. Bodies without a pose filter nothing.
            options: The sensor's options.
        """
        voxels = _native.take_frame(
            snapshot.world,
            points,
            np.ascontiguousarray(world_from_sensor),
            elapsed,
            options.for_kernel(),
            self.voxels,
        )
        return Memory(Cloud._from_kernel(voxels.cloud, options.radius), voxels)

    def overflow_warning(self) -> str | None:
        """Say so if the last frame pushed remembered points out for lack of room."""
        if self.voxels.horizon == np.inf:
            return None
        return (
            "the memory is full, so the remembered points farthest from the robot are dropped; "
            "raise voxel, or lower memory or range"
        )
