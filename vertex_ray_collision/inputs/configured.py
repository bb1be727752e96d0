"""The part of the scene that the parameters give: a URDF, its bodies and its sensors."""

from collections.abc import Callable
from contextlib import nullcontext

from ..errors import VertexRayError, about
from ..geometry import sources
from ..geometry.cloud import Cloud
from ..geometry.poses import IDENTITY
from ..robot.documents import Document
from ..robot.robot import Blueprint, Element, Robot
from ..robot.xacro_expansion import parse_assignments
from ..scene.body import Role
from ..settings.bodies import BodySettings
from ..settings.parameters import Settings
from ..settings.robots import RobotSettings
from ..world.framed_scene import FramedBody, FramedScene
from .sensors import sensor_body

URDF = "robot_description"  # the name of the parameter, and of the topic


def read_blueprint(
    settings: Settings, given: RobotSettings, sent: Document | None = None
) -> Blueprint:
    """Parse a robot's URDF, or the one that was `sent`, with its SRDF and the node's options."""
    return Blueprint.read(
        sent or given.robot_description,
        given.robot_description_semantic or None,
        settings.package_paths,
        None if settings.use_visuals == "auto" else settings.use_visuals == "true",
        xacro_args=parse_assignments(given.xacro_args),
        y_up=settings.turns_gltf,
    )


def load_scene(settings: Settings, warn: Callable[[str], None] = lambda _: None) -> FramedScene:
    """Load all that the parameters name, and pass any warnings to `warn`.

    Raises:
        VertexRayError: Something is missing or does not fit together. What may yet fit a robot
            that comes from the topic is left as a cause of `unknown` in the scene.
    """
    robots, warnings = {}, []
    for name, own in settings.each_robot.items():
        if own.robot_description:
            with about(f"robot '{name}'") if name else nullcontext():
                robots[name] = Robot(read_blueprint(settings, own))
            warnings += [f"{name}: {text}" if name else text for text in robots[name].warnings]
        elif name and not settings.reads_description_of(name):
            raise VertexRayError(f"robot '{name}' has no URDF; set {own.parameter(URDF)}")
    scene = FramedScene(settings, robots)
    for given in settings.bodies:
        with about(given.label):
            if source := given.source(settings.package_paths):
                mesh = sources.load_geometry(source)
                scene.put(given.label, _body(given, Element(mesh, IDENTITY, str(source))))
                warnings += [f"{given.label}: {text}" for text in sources.warnings(source, mesh)]
    for sensor in settings.sensors:
        scene.put(sensor.label, sensor_body(sensor, Cloud([]), scene.fixed_frame))
        if doubt := sensor.options.padding_warning():
            warnings.append(f"{sensor.label}: {doubt}")
    if (causes := scene.causes()) and not settings.reads_description_topic:
        raise VertexRayError(str(causes[0]))
    for text in warnings:
        warn(text)
    return scene


def _body(given: BodySettings, element: Element) -> FramedBody:
    role = Role.CARRIED if given.carried else Role.OBSTACLE
    frame = given.name.removeprefix("/")
    if given.is_link:
        role, frame = Role.LINK, ""  # the scene knows the prefix
    return FramedBody(
        given.name,
        (element,),
        role,
        padding=given.padding,
        touch_links=frozenset(given.touch_links),
        frame=given.frame or frame,
        frame_from_body=given.frame_from_body,
        color=given.color,
        max_speed=given.max_speed,
    )
