"""The changes that a source can make to the scene."""

from dataclasses import replace
from typing import NamedTuple, TypeAlias

from ..robot.robot import Robot
from ..scene.pair_rules import PairRule
from .framed_scene import FramedBody, FramedScene


class Put(NamedTuple):
    """Add or replace the body of a subject, such as `obstacle 'crate/1'`; with None, remove it."""

    subject: str
    body: FramedBody | None

    def apply(self, scene: FramedScene) -> None:
        """Make the change."""
        if self.body is None:
            scene.remove(self.subject)
        else:
            scene.put(self.subject, self.body)


class SetRobot(NamedTuple):
    """Check another robot, or another one as one of `robots`, among the same obstacles."""

    robot: Robot
    name: str = ""

    def apply(self, scene: FramedScene) -> None:
        """Make the change."""
        scene.set_cell(scene.cell.with_robot(self.name, self.robot))


class SetPrefix(NamedTuple):
    """Look for the links of one of `robots` under another frame prefix."""

    name: str
    prefix: str

    def apply(self, scene: FramedScene) -> None:
        """Make the change."""
        prefixes = {**scene.cell.prefixes, self.name: self.prefix}
        scene.set_cell(replace(scene.cell, prefixes=prefixes))


class SetRules(NamedTuple):
    """Set the pair rules that those of the parameters overrule."""

    rules: tuple[PairRule, ...]

    def apply(self, scene: FramedScene) -> None:
        """Make the change."""
        scene.set_first_rules(self.rules)


class PadLink(NamedTuple):
    """Give a link a further padding against obstacles, until the next SetRobot."""

    link: str
    padding: float

    def apply(self, scene: FramedScene) -> None:
        """Make the change."""
        scene.pad_link(self.link, self.padding)


Change: TypeAlias = Put | SetRobot | SetPrefix | SetRules | PadLink
