"""The node's robots as one, and the TF frames of its links."""

from collections.abc import Container, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from ..robot.robot import Robot
from ..settings.robots import RobotSettings
from .cause import Cause, Doubt


@dataclass(frozen=True)
class Cell:
    """Several robots are joined on floating bases, so the joined one stays while those move.

    Attributes:
        prefixes: The frame prefix of each robot that is expected, by name. A sole one's name is "".
        loaded: Those of them that have come.
        robot: The robot to check, once all have.
    """

    prefixes: Mapping[str, str]
    loaded: Mapping[str, Robot] = field(default_factory=dict)
    robot: Robot | None = None

    def with_robot(self, name: str, robot: Robot) -> "Cell":
        """Return the cell with a robot added or replaced."""
        loaded = {**self.loaded, name: robot}
        if not name:
            return replace(self, loaded=loaded, robot=robot)
        if loaded.keys() != self.prefixes.keys():
            return replace(self, loaded=loaded)
        joined = Robot.join({part: (loaded[part], None) for part in self.prefixes})
        return replace(self, loaded=loaded, robot=joined)

    def frame_of(self, link: str) -> str:
        """Return the TF frame of a link, given by its name in the scene."""
        part = next((name for name in self.prefixes if link.startswith(f"{name}/")), "")
        own = link.removeprefix(f"{part}/") if part else link
        return frame_under(self.prefixes.get(part, ""), own)

    @cached_property
    def bases(self) -> dict[str, str]:
        """The frame of each robot's root, by that link's name in the scene."""
        roots = ((name, self.loaded[name].root) for name in self.prefixes if self.robot)
        links = (f"{name}/{root}" if name else root for name, root in roots)
        return {link: self.frame_of(link) for link in links}

    @cached_property
    def causes(self) -> list[Cause]:
        """A cause if two robots have a body on one frame, which would pose both by one's joints."""
        owners: dict[str, str] = {}
        for link in self.robot.elements if self.robot and self.robot.parts else ():
            frame = self.frame_of(link)
            if (other := owners.setdefault(frame, link)) != link:
                reason = (
                    f"'{other}' and '{link}' are both on the frame '{frame}'; give each "
                    "robot_state_publisher a frame_prefix, or set robots.<name>.frame_prefix"
                )
                return [Cause(Doubt.AMBIGUOUS, "robots", reason)]
        return []


def frame_under(prefix: str, link: str) -> str:
    """Return the frame that robot_state_publisher gives a link, as tf2 reads it."""
    return (prefix + link).removeprefix("/")


def find_prefix(given: RobotSettings, robot: Robot, frames: Container[str]) -> str | None:
    """Return the first of a robot's possible prefixes under which some link is among `frames`."""
    for prefix in given.frame_prefixes:
        if any(frame_under(prefix, link) in frames for link in robot.description.links):
            return prefix
    return None
