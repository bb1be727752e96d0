"""Makes the bodies that only TF joins to a link move with it, in queries with joint values.

An obstacle in a link's frame may be bolted on, or be something still that a camera on that link
has seen. So it stays where it is, and a copy of it rides along.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple, TypeAlias

from ..geometry.poses import inverse
from ..inputs.source import Context
from ..scene.body import Body, Role
from ..scene.builder import SceneBuilder
from ..scene.pair_rules import PadRule, PairRule, Rule
from ..scene.snapshot import Snapshot
from ..tf.buffer import Buffer
from ..values import Floats
from ..world.framed_scene import framed

Rules: TypeAlias = list[PairRule]


class Riders(NamedTuple):
    """The link that each rider is on.

    Attributes:
        jointed: By name, the robot's bodies on frames outside the URDF, and the obstacles that are
            fixed to a link that joints move.
        on_base: By frame, for the obstacles that are fixed to any other link.
    """

    jointed: Mapping[str, str]
    on_base: Mapping[str, str]

    @staticmethod
    def of(context: Context, placed: Snapshot) -> "Riders":
        """Look them up in TF, for a scene that has just been placed."""
        scene, buffer = context.scene, context.buffer
        links = {frame: link for link, frame in scene.link_frames.items()}
        jointed, on_base = {}, {}
        for body in placed.robot_bodies:
            above = (links.get(frame) for frame in buffer.ancestry(framed(body).frame))
            if body.holder not in scene.link_frames and (link := next(filter(None, above), None)):
                jointed[body.name] = link
        for frame in scene.frames:
            link = None if frame.of_robot else _link_fixed_to(frame.name, links, buffer)
            if link and placed.robot and placed.robot.kinematics.joints_moving([link]):
                jointed |= dict.fromkeys(scene.names_on(frame), link)
            elif link:
                on_base[frame.name] = link
        return Riders(jointed, on_base)

    def with_base(self, placed: Snapshot) -> dict[str, str]:
        """Return `jointed` and the obstacles that move when the whole robot does."""
        frames = ((it.name, framed(it).frame) for it in placed.bodies if it.role is Role.OBSTACLE)
        return {**self.jointed, **{n: self.on_base[f] for n, f in frames if f in self.on_base}}


def mount(builder: SceneBuilder, placed: Snapshot, name: str, link: str, pose: Floats) -> Rules:
    """Put a rider of `placed` on its link, which has this pose.

    Returns:
        The rules that keep its pairs as they were, which must come after all others.
    """
    if (own_pose := placed.pose(name)) is None:
        return []  # which is a cause of unknown
    body = replace(placed.body(name), holder=link, holder_from_body=inverse(pose) @ own_pose)
    partners = [placed.body(other) for other in sorted(placed.partners([name]))]
    rules: Rules = []
    if body.role is Role.OBSTACLE:
        body = _carried_copy(body, placed)
        rules += [Rule(body.name, "*", False), *_pad_rules(name, body, partners, placed)]
    builder.put(body, own_pose)
    return rules + [
        Rule(body.name, it.name, True) for it in partners if it.role is not Role.OBSTACLE
    ]


def _link_fixed_to(frame: str, links: Mapping[str, str], buffer: Buffer) -> str | None:
    """Return the link that a frame is, or that only static transforms join it to."""
    for above in buffer.ancestry(frame):
        if above in links:
            return links[above]
        if above not in buffer.frames or not buffer.frames[above].static:
            break
    return None


def _carried_copy(obstacle: Body, placed: Snapshot) -> Body:
    """Return the obstacle as one of the robot's bodies, with at least an obstacle's padding."""
    name = f"{obstacle.name} (on {obstacle.holder})"
    while name in placed:
        name += "'"
    shortfall = max(placed.options.padding - placed.options.robot_padding, 0.0)
    return replace(obstacle, name=name, role=Role.CARRIED, padding=obstacle.padding + shortfall)


def _pad_rules(name: str, copy: Body, partners: list[Body], placed: Snapshot) -> Iterator[PadRule]:
    """Yield the rules that pad a copy's pairs as those of the obstacle `name` are padded."""
    common = placed.options.robot_padding + copy.padding
    for partner in partners:
        if partner.obstacle_padding:
            padding = common + partner.padding + partner.obstacle_padding
            yield PadRule(copy.name, partner.name, padding)
    for index, sides in placed.rule_book.matches(name):
        if isinstance(rule := placed.rules[index], PadRule):
            for side, other in ((1, rule.second), (2, rule.first)):
                if sides & side:
                    yield PadRule(copy.name, other, rule.padding)
