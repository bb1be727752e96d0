"""Makes the library's scene and guard from the node's parameter file."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .control.guard import Guard
from .control.options import GuardOptions
from .errors import VertexRayError, VertexRayWarning, printable
from .geometry import poses, resources
from .geometry.resources import PathLike
from .inputs.configured import load_scene
from .robot.arm_joints import arm_joints
from .robot.robot import Robot
from .scene.scene import Scene
from .settings import parameters, params_file
from .settings.parameters import Settings
from .values import Floats
from .world.by_hand import GivenFrames
from .world.framed_scene import FramedScene

_SHARED = "margin", "latency", "timeout", "max_deviation"  # of several, the largest counts


def scene_from_params(file: PathLike, frames: Mapping[str, ArrayLike] | None = None) -> Scene:
    """Returns the robot, obstacles, padding and pairs of a parameter file, as `init` writes it.

    The robot's root is at the origin, and each joint is as near 0 as its limits allow.

    Args:
        file: It must name the URDF, and no sensors.
        frames: The poses of any frames in the file that are no links, root from frame.
    """
    return _scene(_read(file), frames or {})


def guard_from_params(file: PathLike, frames: Mapping[str, ArrayLike] | None = None) -> Guard:
    """Returns a guard with the file's limits and margin, on the scene of `scene_from_params`.

    It moves the file's `guard.joints`, or else all but grippers and wheels. It only measures the
    others, so command those yourself. Several controllers make one guard, with the widest margin.
    """
    settings = _read(file)
    if not settings.guards:
        raise VertexRayError(f"{file} has no section `guard`; add one, or use scene_from_params")
    scene = _scene(settings, frames or {})
    assert scene.robot
    velocity, acceleration = _limits(settings.guards, scene.robot)
    shared: dict[str, Any] = {}
    for key in _SHARED:
        if given := {getattr(options, key) for options in settings.guards} - {None}:
            shared[key] = max(given)
    return Guard(scene, max_velocity=velocity, max_acceleration=acceleration, **shared)


def _read(file: PathLike) -> Settings:
    given = params_file.read_for(resources.resolve(file))
    settings = parameters.parse(given | {"use_robot_description": False})
    if not (settings.robots or settings.robot_description.strip()):
        raise VertexRayError(f"{file} names no URDF; set robot_description")
    if settings.sensors:
        raise VertexRayError(
            f"{settings.sensors[0].label} would stay empty, since only the node reads it; "
            "take it out of the file, and add a Sensor to the scene"
        )
    return settings


def _scene(settings: Settings, frames: Mapping[str, ArrayLike]) -> Scene:
    doubts: list[str] = []
    framed = load_scene(settings, doubts.append)
    for text in doubts:
        warnings.warn(printable(text), VertexRayWarning, stacklevel=3)
    _refuse_riders(framed)
    rigid = {name: poses.rigid(pose, f"frames['{name}']") for name, pose in frames.items()}
    given = GivenFrames(rigid, "frames={{'{}': pose}}")
    robot = given.robot_of(framed)
    assert robot
    known = given.all_poses(framed, robot.link_poses(robot.rest))
    snapshot = framed.place(np.array([known[it.name] for it in framed.frames]).reshape(-1, 4, 4))
    if robot.parts:
        snapshot = snapshot.edit().with_robot(robot).snapshot()
    return Scene.from_snapshot(snapshot, robot.rest)


def _refuse_riders(scene: FramedScene) -> None:
    """Raises for an obstacle that TF would move with a link, since here it would stay behind."""
    robot, links = scene.robot, {frame: link for link, frame in scene.link_frames.items()}
    assert robot
    for frame in scene.frames:
        if not frame.of_robot and frame.name in links:
            joints = robot.kinematics.joints_moving([links[frame.name]])
            if any(robot.part_of(joint) or not robot.parts for joint in joints):
                raise VertexRayError(
                    f"'{next(scene.names_on(frame))}' is in frame '{frame.name}', which moves; "
                    "set carried: true"
                )


def _limits(guards: Sequence[GuardOptions], robot: Robot) -> Floats:
    """Returns the velocities and accelerations, (2, joints). They are 0 where nothing guards."""
    found = np.zeros((2, len(robot.joint_names)))
    for options in guards:
        with options.about():
            limits = _with_joints(options, robot, len(guards)).limits_for(robot)
        found = np.where(limits.is_movable, [limits.velocity, limits.acceleration], found)
    return found


def _with_joints(options: GuardOptions, robot: Robot, controllers: int) -> GuardOptions:
    """There is no controller to ask for its joints, so a sole one is taken to have the arm's."""
    if options.joints:
        return options
    if max(controllers, len(options.max_velocity), len(options.max_acceleration)) > 1:
        raise VertexRayError("only the controller knows its joints and their order; give `joints`")
    return replace(options, joints=tuple(arm_joints(robot)))
