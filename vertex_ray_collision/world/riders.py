"""Makes the bodies that only TF joins to a link move with it, in queries with joint values."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from ..geometry.poses import inverse
from ..scene.body import Role
from ..scene.builder import SceneBuilder
from ..scene.pair_rules import PadRule, PairRule, Rule
from ..scene.snapshot import Snapshot
from ..tf.buffer import Buffer
from ..values import Floats
from .framed_scene import BodyFrame, FramedScene, framed


class Riders(NamedTuple):
    """The link that each rider is on.

    Attributes:
        jointed: By name, the robot's bodies on frames outside the URDF, and the obstacles that are
            fixed to a link that joints move.
        on_base: By frame, for the obstacles that are fixed to any other link.
    """

    jointed: Mapping[str, str] = {}
    on_base: Mapping[str, str] = {}

    def with_base(self, placed: Snapshot) -> dict[str, str]:
        """Return `jointed` and the obstacles that move when the whole robot does."""
        frames = ((it.name, framed(it).frame) for it in placed.bodies if it.role is Role.OBSTACLE)
        return {**self.jointed, **{n: self.on_base[f] for n, f in frames if f in self.on_base}}


class RiderFinder:
    """Looks the riders up in TF."""

    def __init__(self, scene: FramedScene, buffer: Buffer) -> None:
        self._scene, self._buffer = scene, buffer
        self._found_for: tuple[int, list[BodyFrame]] = -1, []
        self._jointed: dict[BodyFrame, str] = {}
        self._on_base: dict[str, str] = {}

    def find(self) -> Riders:
        """Return the riders of the scene as it stands."""
        scene, (version, frames) = self._scene, self._found_for
        if version != self._buffer.version or frames is not scene.frames:
            self._found_for = self._buffer.version, scene.frames
            self._find_frames()
        jointed = {name: link for f, link in self._jointed.items() for name in scene.names_on(f)}
        return Riders(jointed, self._on_base)

    def _find_frames(self) -> None:
        scene, robot = self._scene, self._scene.robot
        links = {frame: link for link, frame in scene.link_frames.items()}
        self._jointed, self._on_base = {}, {}
        for frame in scene.frames if robot else ():
            link = self._link_above(frame, links)
            if link is None or (frame.of_robot and frame.name in links):
                continue
            if frame.of_robot or self._is_moved(link):
                self._jointed[frame] = link
            else:
                self._on_base[frame.name] = link

    def _is_moved(self, link: str) -> bool:
        """Return whether joints move a link. Those of a base that is static in TF never do."""
        scene, buffer, robot = self._scene, self._buffer, self._scene.robot
        assert robot
        joints = robot.kinematics.joints_moving([link])
        if not robot.parts or any(map(robot.part_of, joints)):
            return bool(joints)
        above, fixed = (
            set(buffer.ancestry(f)) for f in (scene.link_frames[link], scene.fixed_frame)
        )
        return any(f in buffer.frames and not buffer.frames[f].static for f in above ^ fixed)

    def _link_above(self, frame: BodyFrame, links: Mapping[str, str]) -> str | None:
        """An obstacle on a moving frame below a link was seen from there, and stays where it is."""
        for above in self._buffer.ancestry(frame.name):
            if above in links:
                return links[above]
            history = self._buffer.frames.get(above)
            if not (frame.of_robot or (history and history.static)):
                break
        return None


def mount(
    builder: SceneBuilder, placed: Snapshot, name: str, link: str, link_pose: Floats
) -> list[PairRule]:
    """Put a rider of `placed` on its link, as one of the robot's bodies.

    Returns:
        The rules that keep its pairs as they were. Those that pad must come before all others,
        and the rest after them.
    """
    if (pose := placed.pose(name)) is None:
        return []  # which is a cause of unknown
    body = replace(builder.bodies[name], holder=link, holder_from_body=inverse(link_pose) @ pose)
    partners = [placed.body(other) for other in sorted(placed.partners([name]))]
    rules: list[PairRule] = []
    if body.role is Role.OBSTACLE:
        body = replace(body, role=Role.CARRIED)
        rules.append(Rule(name, "*", False))
        options = placed.options
        for partner in partners:
            if partner.obstacle_padding or options.padding != options.robot_padding:
                padding = options.padding + partner.obstacle_padding + partner.padding
                rules.append(PadRule(name, partner.name, padding + body.padding))
    builder.put(body, pose)
    return rules + [Rule(name, it.name, True) for it in partners if it.role is not Role.OBSTACLE]
