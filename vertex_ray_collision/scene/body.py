"""One thing that can collide."""

import enum
from dataclasses import dataclass, field

import numpy as np

from ..geometry.poses import IDENTITY
from ..kernel import _native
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
    is not checked against its `touch_links`. Its `obstacle_padding` adds to its `padding`, but only
    against obstacles. Its `growth` is how far it may be from its pose, such as its top speed times
    the age of that pose. That adds to the padding of all its pairs, also those with a `pad` rule.
    An obstacle's `max_speed` is how fast it may move by itself, which a guard allows for.
    A sensor's obstacle has in `sensed` what that sensor knows besides its points.
    """

    name: str
    elements: tuple[Element, ...]
    role: Role = Role.OBSTACLE
    holder: str = ""
    holder_from_body: Floats = field(default_factory=lambda: IDENTITY)
    padding: float = 0.0
    touch_links: frozenset[str] = frozenset()
    obstacle_padding: float = 0.0
    growth: float = 0.0
    max_speed: float | None = None
    sensed: object = None

    @property
    def obstacles_only(self) -> bool:
        """Whether it is a link's visual, which takes no part in the robot's own pairs."""
        return any(element.obstacles_only for element in self.elements)

    def part_in(self, robot: Robot) -> int:
        """Returns which of a joined robot's parts it moves with, from 1; or 0 if none."""
        return ["", *robot.parts].index(robot.part_of(self.holder) or robot.part_of(self.name))


def link_bodies(robot: Robot | None) -> dict[str, Body]:
    """A body for each link that has geometry."""
    elements = robot.elements if robot else {}
    return {name: Body(name, parts, Role.LINK, name) for name, parts in elements.items()}


def put_body(
    kernel: _native.WorldBuilder,
    slot: int,
    serial: int,
    body: Body,
    robot: Robot | None,
    matches: list[tuple[int, int]],
    pose: Floats | None,
) -> None:
    """Hands a body to the kernel, with the frame of the robot's chain that moves it, if any."""
    is_obstacle = body.role is Role.OBSTACLE
    mount = robot.kinematics.mounts.get(body.holder) if robot and not is_obstacle else None
    on_chain = (mount.frame, mount.frame_from_link @ body.holder_from_body) if mount else None
    elements = [(e.mesh._shape, np.ascontiguousarray(e.body_from_mesh)) for e in body.elements]
    if pose is not None:
        pose = np.ascontiguousarray(pose, np.float64)
    paddings = body.padding, body.obstacle_padding, body.growth
    part = body.part_in(robot) if robot and not is_obstacle else 0
    kernel.put(slot, serial, is_obstacle, part, elements, on_chain, *paddings, matches, pose)
