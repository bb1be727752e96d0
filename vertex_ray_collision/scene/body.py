"""One thing that can collide."""

import enum
from dataclasses import dataclass, field

from ..geometry.poses import IDENTITY
from ..robot.robot import Element, Robot
from ..values import Floats


class Role(enum.Enum):
    """Decides what a body is checked against."""

    LINK = "link"
    CARRIED = "carried"
    OBSTACLE = "obstacle"


@dataclass(frozen=True, eq=False)
class Body:
    """A named set of meshes that moves as one.

    Links and carried objects are rigidly joined to their `holder`. If that is a link of the URDF,
    joint values can pose the body; with any other name it is always where it was placed. A body
    is not checked against its `touch_links`.
    """

    name: str
    elements: tuple[Element, ...]
    role: Role = Role.OBSTACLE
    holder: str = ""
    holder_from_body: Floats = field(default_factory=lambda: IDENTITY)
    padding: float = 0.0
    touch_links: frozenset[str] = frozenset()


def link_bodies(robot: Robot | None) -> dict[str, Body]:
    """A body for each link that has geometry."""
    elements = robot.elements if robot else {}
    return {name: Body(name, parts, Role.LINK, name) for name, parts in elements.items()}
