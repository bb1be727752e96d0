"""What a URDF says, checked but with no mesh loaded yet."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from ..geometry.sources import GeometrySource
from ..values import Floats

VISUALS_HINT = "it has no <collision>, so its <visual> is read unless use_visuals is false"


class Collision(NamedTuple):
    """One <collision> element, or a <visual> that stands in for one against obstacles only."""

    source: GeometrySource
    link_from_mesh: Floats
    line: int
    obstacles_only: bool = False


class Mimic(NamedTuple):
    """A mimic joint's value is `multiplier` times that of the joint `source`, plus `offset`."""

    source: str
    multiplier: float
    offset: float


class Joint(NamedTuple):
    """One <joint> element.

    `axis` has unit length. Where the URDF gives no limit, `limits` is None and `velocity` infinite.
    """

    name: str
    type: str
    parent: str
    child: str
    parent_from_joint: Floats
    axis: Floats
    limits: tuple[float, float] | None
    mimic: Mimic | None
    velocity: float = math.inf


@dataclass(frozen=True)
class Description:
    """A parsed URDF. Links and joints go depth first from the root, siblings as in the file."""

    name: str
    label: str
    links: dict[str, list[Collision]]
    joints: list[Joint]
    warnings: list[str]

    @property
    def root(self) -> str:
        """The link that is no joint's child."""
        return next(iter(self.links))
