"""Puts the robot, the configured bodies and the live obstacles together, each on its TF frame."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..errors import VertexRayError, about, suggest
from ..geometry import sources
from ..geometry.poses import IDENTITY
from ..robot.robot import Blueprint, Element, Robot
from ..scene.body import Body, Role, link_bodies
from ..scene.layout import Layout, check_body_count
from ..settings.parameters import Settings
from ..values import Floats
from .obstacles import CARRIED, Obstacle


class Cause(NamedTuple):
    """One reason for `unknown`. Without `bodies`, it puts every body in doubt."""

    subject: str
    reason: str
    frame: str = ""
    age: float | None = None
    bodies: tuple[str, ...] = ()


class Anchor(NamedTuple):
    """Where a body is: on which frame and how. `color` is the one the user gave it."""

    frame: str
    frame_from_body: Floats
    color: tuple[float, ...] | None = None


@dataclass(frozen=True, eq=False)
class Arrangement:
    """`anchors` and `offsets` follow the layout's order; the first `held` are the robot's."""

    layout: Layout
    anchors: list[Anchor]
    offsets: Floats
    held: int
    fixed_frame: str
    causes: list[Cause]  # of the bodies that had to be left out


class Loaded(NamedTuple):
    """All that the parameters name. `configured` is the geometry of `links.*`, `obstacles.*`."""

    configured: dict[str, Element]
    arrangement: Arrangement
    warnings: list[str]


def read_blueprint(settings: Settings, urdf: str) -> Blueprint:
    """A URDF, with the SRDF and the options that the settings give."""
    srdf = settings.robot_description_semantic.strip() and settings.robot_description_semantic
    return Blueprint.read(urdf, srdf or None, settings.package_paths, settings.use_visuals)


def load_scene(settings: Settings) -> Loaded:
    """Raises VertexRayError if anything is missing or does not fit together."""
    robot, configured, warnings = None, {}, []
    if settings.robot_description.strip():
        robot = Robot(read_blueprint(settings, settings.robot_description))
        warnings += robot.warnings
    for body in settings.bodies:
        with about(body.label):
            if source := body.source(settings.package_paths):
                mesh = sources.load(source)
                configured[body.name] = Element(mesh, IDENTITY, str(source))
                warnings += [f"{body.label}: {text}" for text in sources.doubts(source, mesh)]
    arrangement = arrange(settings, robot, configured, {})
    if causes := arrangement.causes:
        raise VertexRayError(f"{causes[0].subject}: {causes[0].reason}")
    return Loaded(configured, arrangement, warnings)


def arrange(
    settings: Settings,
    robot: Robot | None,
    configured: Mapping[str, Element],
    obstacles: Mapping[str, Obstacle],
    previous: Layout | None = None,
) -> Arrangement:
    """`previous`, made with the same settings and robot, is kept if only obstacles have moved."""
    roster = _Roster(settings, robot)
    roster.add_configured(configured)
    roster.add_live(obstacles)
    bodies = sorted(roster.bodies.values(), key=lambda body: body.role is Role.OBSTACLE)
    layout = previous
    if layout is None or list(map(_essence, layout.bodies)) != list(map(_essence, bodies)):
        layout = Layout(bodies, robot, settings.options, settings.rules)
    anchors = [roster.anchors[name] for name in layout.names]
    default_frame = settings.frame_prefix + robot.root if robot else "world"
    return Arrangement(
        layout,
        anchors,
        np.array([anchor.frame_from_body for anchor in anchors]).reshape(-1, 4, 4),
        sum(body.role is not Role.OBSTACLE for body in bodies),
        (settings.fixed_frame or default_frame).removeprefix("/"),
        roster.causes,
    )


def link_frames(settings: Settings, robot: Robot | None) -> dict[str, str]:
    """The TF frame of each link of the URDF."""
    links = robot.link_names if robot else []
    return {link: (settings.frame_prefix + link).removeprefix("/") for link in links}


def _essence(body: Body) -> tuple[object, ...]:
    return body.name, body.elements, body.role, body.holder, body.holder_from_body.tobytes()


class _Roster:
    def __init__(self, settings: Settings, robot: Robot | None) -> None:
        self._settings = settings
        self._awaited = robot is None and settings.awaits_description
        self._frames = link_frames(settings, robot)
        self._holders = {frame: link for link, frame in self._frames.items()}
        self.bodies = link_bodies(robot)
        self.anchors = {name: Anchor(self._frames[name], IDENTITY) for name in self.bodies}
        self.causes: list[Cause] = []

    def add_configured(self, elements: Mapping[str, Element]) -> None:
        for given in self._settings.bodies:
            name = given.name
            if given.shape is None:
                if name in self.bodies:
                    self.bodies[name] = replace(self.bodies[name], padding=given.padding)
                    self.anchors[name] = self.anchors[name]._replace(color=given.color)
                elif not self._awaited:
                    reason = (
                        f"the robot has no such link with geometry; {suggest(name, self.bodies)}"
                    )
                    self.causes.append(Cause(given.label, reason))
                continue
            prefix = self._settings.frame_prefix if given.is_link else ""
            frame = given.frame or (prefix + name).removeprefix("/")
            role = Role.LINK if given.is_link else Role.CARRIED if given.carried else Role.OBSTACLE
            body = Body(name, (elements[name],), role, padding=given.padding)
            self._add(given.label, body, Anchor(frame, given.frame_from_body, given.color))

    def add_live(self, obstacles: Mapping[str, Obstacle]) -> None:
        for name, obstacle in obstacles.items():
            subject = f"obstacle '{name}'"
            if obstacle.refusal:
                mend = "Send it again mended, or delete it"
                self.causes.append(Cause(subject, f"refused: {obstacle.refusal}. {mend}"))
            elif obstacle.loading:
                self.causes.append(Cause(subject, "still loading"))
            if obstacle.element:
                role = Role.CARRIED if obstacle.ns == CARRIED else Role.OBSTACLE
                anchor = Anchor(obstacle.frame, obstacle.frame_from_body)
                self._add(subject, Body(name, (obstacle.element,), role), anchor)

    def _add(self, subject: str, body: Body, anchor: Anchor) -> None:
        try:
            self.bodies[body.name] = self._joined(body, anchor)
            self.anchors[body.name] = anchor
        except VertexRayError as error:
            if not self._awaited:
                self.causes.append(Cause(subject, str(error)))

    def _joined(self, body: Body, anchor: Anchor) -> Body:
        """A link given by parameters replaces the geometry of the URDF's link of that name."""
        check_body_count(len(self.bodies) + 1)
        if body.role is Role.LINK:
            self._holders.setdefault(anchor.frame, f"frame {anchor.frame}")
        elif body.name in self.bodies or body.name in self._frames:
            raise VertexRayError("a link or another obstacle has the same name; rename it")
        if body.role is Role.OBSTACLE:
            return body
        if anchor.frame not in self._holders:
            choices = suggest(anchor.frame, self._holders)
            raise VertexRayError(f"it is carried, so '{anchor.frame}' must be a link; {choices}")
        holder = self._holders[anchor.frame]
        return replace(body, holder=holder, holder_from_body=anchor.frame_from_body)
