"""Turns the command line's files and options into the node's parameters, and loads its scene."""

import sys
from argparse import Namespace
from pathlib import Path
from typing import Any, NamedTuple

from .. import limits
from ..errors import VertexRayError, listed
from ..geometry import files, formats
from ..inputs.configured import load_scene
from ..settings import parameters as node_settings
from ..settings import params_file
from ..settings.parameters import Settings
from ..world.framed_scene import FramedScene
from .pose_options import ROOT, xyz_rpy

_MESH_OPTIONS = ("pose_a", "pose_b", "scale_a", "scale_b")
_SHAPE_SUFFIXES = (*formats.SUFFIXES, ".pcd")


class Loaded(NamedTuple):
    """Everything loaded, as the node would have it."""

    settings: Settings
    scene: FramedScene
    warnings: list[str]


def load(options: Namespace) -> Loaded:
    """Returns the scene of the parameter file and the options, which override that."""
    given = params_file.read_for(Path(options.params), options.node) if options.params else {}
    shapes = [file for file in options.files if Path(file).suffix.lower() in _SHAPE_SUFFIXES]
    robots = [file for file in options.files if file not in shapes]
    if len(robots) > 1 or (robots and len(shapes) > 1):
        raise VertexRayError(
            f"give mesh files ({listed(_SHAPE_SUFFIXES)}), or one URDF and at most one of them"
        )
    sides = ("b" if robots else "ab")[: len(shapes)]
    if any(getattr(options, name, None) for name in _MESH_OPTIONS if name[-1] not in sides):
        raise VertexRayError(
            "--pose and --scale are for mesh files: -a for the first file, -b for the second; "
            "use --joints for a robot"
        )
    if shapes and not robots:
        given |= _mesh_parameters(options)
    elif robots:
        given["robot_description"] = text_or_path(robots[0])
        for file in shapes:
            given |= _body_parameters(options, f"obstacles.{Path(file).name}", file, "b", ROOT)
    given = with_options(given, options)
    waits_for_topic = node_settings.parse(given).use_robot_description == "true"
    settings = node_settings.parse(given | {"use_robot_description": False})
    has_urdf = settings.robots or settings.robot_description.strip()
    if not has_urdf and (waits_for_topic or not settings.has_links):
        raise VertexRayError("there is nothing to check; give two mesh files, or a URDF")
    warnings = [
        f"{sensor.label} has no points here; only the node reads it" for sensor in settings.sensors
    ]
    return Loaded(settings, load_scene(settings, warnings.append), warnings)


def with_options(given: dict[str, Any], options: Namespace) -> dict[str, Any]:
    """Return the parameters as the command line's options change them."""
    overrides = {key: getattr(options, key, None) for key in ("method", "center", "padding")}
    overrides |= {
        "robot_description_semantic": text_or_path(options.srdf) if options.srdf else options.srdf,
        "y_up": options.y_up,
        "use_visuals": options.use_visuals,
    }
    given = given | {key: value for key, value in overrides.items() if value is not None}
    own = node_settings.parse({key: given.get(key) for key in ("package_paths", "xacro_args")})
    given["package_paths"] = [*options.package_path, *own.package_paths]
    given["xacro_args"] = [*own.xacro_args, *options.xacro_args]
    return given


def text_or_path(argument: str) -> str:
    """Returns the XML on standard input for "-", and any other argument as it is."""
    if argument != "-":
        return argument
    data = sys.stdin.buffer.read(limits.DESCRIPTION_BYTES + 1)
    if len(data) > limits.DESCRIPTION_BYTES:
        raise VertexRayError(f"standard input is over {limits.DESCRIPTION_BYTES >> 20} MiB")
    if b"<" not in data:
        raise VertexRayError("standard input holds no XML; did the command before the | fail?")
    return files.decode(data)


def _mesh_parameters(options: Namespace) -> dict[str, Any]:
    if options.xacro_args:
        raise VertexRayError(f"{options.xacro_args[0]} is for a xacro file, not for meshes")
    if len(options.files) > 2:
        raise VertexRayError("give at most two mesh files; for more, use --params")
    names = [Path(file).name for file in options.files]
    if len(set(names)) < len(names):
        names = [f"{name}:{side}" for name, side in zip(names, "ab", strict=True)]
    given: dict[str, Any] = {}
    for file, name, side, group in zip(
        options.files, names, "ab", ("links", "obstacles"), strict=False
    ):
        given |= _body_parameters(options, f"{group}.{name}", file, side, "world")
    return given


def _body_parameters(
    options: Namespace, label: str, file: str, side: str, frame: str
) -> dict[str, Any]:
    pose = xyz_rpy(getattr(options, f"pose_{side}", None) or [0, 0, 0], f"--pose-{side}")
    body: dict[str, Any] = {"mesh": file, "frame": frame, "xyz": pose[:3], "rpy": pose[3:]}
    body["scale"] = getattr(options, f"scale_{side}") or 1.0
    body["y_up"] = options.y_up is not False
    return {f"{label}.{key}": value for key, value in body.items()}
