"""How a scene is checked."""

import math
from dataclasses import dataclass

from .. import limits, values

METHODS = ("inward", "outward", "complete")
CENTERS = ("mean", "origin")


@dataclass(frozen=True)
class Options:
    """Checked on creation. The ray options never change the verdict of `complete`."""

    method: str = "complete"
    padding: float = 0.0
    self_collision: bool = True
    center: str = "mean"
    sample_rate: float = 1.0
    tolerance: float = 0.0
    both_ways: bool = True
    self_padding: float | None = None

    def __post_init__(self) -> None:
        values.choice(self.method, "method", METHODS)
        values.choice(self.center, "center", CENTERS)
        values.number(self.padding, "padding", 0, limits.MESH_SIZE)
        values.number(self.robot_padding, "self_padding", 0, limits.MESH_SIZE)
        values.number(self.tolerance, "tolerance", 0, limits.MESH_SIZE)
        values.number(self.sample_rate, "sample_rate", 1e-9, 1)
        values.flag(self.self_collision, "self_collision")
        values.flag(self.both_ways, "both_ways")

    @property
    def robot_padding(self) -> float:
        """The padding between the robot's own bodies."""
        return self.padding if self.self_padding is None else self.self_padding

    @property
    def stride(self) -> int:
        """One vertex in so many casts a ray."""
        return math.floor(1 / self.sample_rate)

    def for_kernel(self, thinned: int = 1) -> tuple[int, bool, int, float, bool]:
        """The ray options; `thinned` keeps only every so many of the rays."""
        return (
            METHODS.index(self.method),
            self.center == "origin",
            self.stride * thinned,
            float(self.tolerance),
            bool(self.both_ways),
        )
