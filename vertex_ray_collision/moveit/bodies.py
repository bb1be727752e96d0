"""How the objects of a planning scene become bodies, and its matrix their rules."""

from collections.abc import Container, Mapping
from typing import NamedTuple

from ..inputs.shapes import Elements
from ..robot.robot import Robot
from ..scene.body import Role
from ..scene.pair_rules import Rule
from ..world.framed_scene import FramedBody
from .matrix import Matrix
from .model import Model
from .objects import SceneObject


class Installed(NamedTuple):
    """A planning scene as it has been put into the monitor's scene. It never changes.

    Attributes:
        world: The body's name for each world object, by its id.
        attached: The same for the attached objects.
        rule_count: How many of the scene's first rules stand for the matrix.
        is_behind: Whether a message is still being worked on.
    """

    model: Model
    world: Mapping[str, str]
    attached: Mapping[str, str]
    rule_count: int = 0
    is_behind: bool = False


def body_name(id: str, is_attached: bool, *taken: Container[str]) -> str:
    """Return an object's id, or a name made from it where MoveIt lets two things share one."""
    if id and not any(id in names for names in taken):
        return id
    return f"{id} ({'attached' if is_attached else 'object'})"


def body_of(
    name: str, held: SceneObject, elements: Elements, frame: str, paddings: Mapping[str, float]
) -> FramedBody:
    """Return an object as a body on the TF frame of its link, or else on the planning frame."""
    if not held.link:
        return FramedBody(name, elements, frame=frame, frame_from_body=held.pose)
    return FramedBody(
        name,
        elements,
        Role.CARRIED,
        held.link,
        held.pose,
        touch_links=held.touch_links,
        obstacle_padding=usable_padding(paddings.get(held.link, 0.0)),
        frame=frame,
        frame_from_body=held.pose,
    )


def usable_padding(padding: float) -> float:
    """Return a link's padding, or 0 for a bad one, which is a cause of `unknown`."""
    return padding if 0 <= padding <= 100 else 0.0


def rules_of(
    matrix: Matrix | None,
    robot: Robot,
    attached: Mapping[str, tuple[str, SceneObject]],
    world: Mapping[str, str],
    self_collision: bool,
) -> list[Rule]:
    """Return the rules by which a matrix decides the pairs among MoveIt's bodies.

    Args:
        attached: The body's name and the object, by the id of each attached object.
        world: The body's name for each world object, by its id.
    """
    if matrix is None:
        return []
    ids = {link: link for link in robot.elements} | {name: id for id, (name, _) in attached.items()}
    visuals = {link for link, parts in robot.elements.items() if parts[0].obstacles_only}
    own = {name: id for name, id in ids.items() if name not in visuals}
    among_robot = matrix.robot_rules(own, dict(attached.values()), self_collision)
    return among_robot + matrix.world_rules(ids, world)
