"""The demo scenes: the node's parameters for each, and where its frames are over time."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..errors import VertexRayError
from ..geometry import poses
from ..geometry.resources import folders, resolve
from ..inputs.configured import read_blueprint
from ..settings import params_file
from ..settings.parameters import parse
from ..values import Floats

DATA = Path(__file__).resolve().parent / "data"
GUARDED = ("guard", "two_arms")
NAMES = ("arm", "cubes", *GUARDED)
PERIOD = 10.0  # seconds for one round


class DemoScene(NamedTuple):
    """`frames` gives poses in `world` at a time, in seconds."""

    parameters: dict[str, Any]
    frames: Callable[[float], dict[str, Floats]]


def chosen(name: str, has_keys: bool) -> str:
    """The scene to show for a name. With keys, it is one that they can steer."""
    return "cubes" if has_keys and name != "guard" else name


def make(
    name: str,
    urdf: str = "",
    srdf: str = "",
    package_paths: Sequence[str] = (),
    xacro_args: Sequence[str] = (),
    y_up: bool | None = None,
) -> DemoScene:
    """A scene by its name; a user's URDF takes the place of the arm."""
    if name == "cubes" and not urdf:
        return DemoScene(params_file.read(DATA / "cubes.yaml", "/demo"), _slide)
    if name in GUARDED and urdf:
        raise VertexRayError(f"the scene '{name}' has its own arm; leave out the URDF")
    parameters = params_file.read(DATA / f"{name if name in GUARDED else 'arm'}.yaml", "/demo")
    for key, value in parameters.items():
        if key.endswith(".mesh"):
            parameters[key] = str(DATA / value)
    parameters["robot_description"] = str(resolve(urdf or DATA / "arm.urdf", package_paths))
    if srdf:
        parameters["robot_description_semantic"] = str(resolve(srdf, package_paths))
    if package_paths:
        parameters["package_paths"] = [str(folder) for folder in folders(package_paths)]
    if xacro_args:
        parameters["xacro_args"] = list(xacro_args)
    if y_up is not None:
        parameters["y_up"] = y_up
    settings = parse(parameters)
    kinematics = read_blueprint(settings, next(iter(settings.each_robot.values()))).kinematics

    # The first joint sweeps from side to side; the others rock about a pose that reaches out.
    lower, upper = np.clip(kinematics.limits, -math.pi, math.pi).T
    rest, swing = (lower + upper) / 2, (upper - lower) * 0.08
    if urdf:
        rest[1:2] += 2 * swing[1:2]
    swing[:1] = np.minimum((upper - lower)[:1] / 2, 1.5)

    def frames(time: float) -> dict[str, Floats]:
        phase = math.tau * time / PERIOD * np.minimum(np.arange(1, len(rest) + 1), 2)
        stack = kinematics.link_poses(rest + swing * np.sin(phase))
        return {
            link: pose
            for link, pose in zip(kinematics.mounts, stack, strict=True)
            if link != "world"
        }

    return DemoScene(parameters, frames)


def _slide(time: float) -> dict[str, Floats]:
    return {"sliding_cube": poses.from_rpy((2 * math.cos(math.tau * time / PERIOD), 0, 0))}
