"""`vertex-ray-collision init`"""

import glob
import os
import re
import shlex
import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from ..errors import VertexRayError, listed, printable
from ..geometry import resources
from ..inputs.configured import load_scene, read_blueprint
from ..robot.robot import Robot
from ..scene.scene import Scene
from ..settings import parameters as node_settings
from . import design_pairs, init_guard, moveit_config, output, scene_options
from .design_pairs import DesignPairs
from .yaml_lines import comment, entry, indented, item


def run(options: Namespace) -> int:
    """Writes the node's parameter file for a robot, and the next steps to standard error."""
    if options.output != "-" and os.path.lexists(options.output):
        raise VertexRayError(f"{options.output} exists, and is not replaced; name another with -o")
    given, moveit = _robot_parameters(options), moveit_config.NONE
    if options.moveit_config:
        urdf = given["robot_description"]
        beside = Path(urdf).parent if os.path.isabs(urdf) else None
        moveit = moveit_config.read(options.moveit_config, options.package_path, beside)
        if not options.srdf:
            srdf = moveit.srdf(lambda: _robot_name(given))
            given |= {"robot_description_semantic": str(srdf.absolute())} if srdf else {}
    for name in options.controller:  # only to have the names checked
        node_settings.parse({"guard.controller": name, "guard.max_acceleration": 1})
    robot = load_scene(node_settings.parse(given), lambda text: output.warn([text])).robot
    assert robot is not None
    if not robot.elements:
        raise VertexRayError("no link has geometry; add <collision> elements to the URDF")

    guard = init_guard.lines(robot, moveit, options.controller)
    scene = Scene(robot)
    pairs = design_pairs.find(scene, robot)
    sections = [*_robot(given), "", *_pairs(pairs), *_obstacles(robot), "", *guard]
    heading = comment(f"The collision node's parameters for {robot.name}. docs/node.md has all.")
    text = "\n".join([heading, "/**:", *indented(["ros__parameters:", *indented(sections)]), ""])
    _write(text, options.output)

    if pairs.doubtful:
        output.warn([_touch_at_rest(pairs, robot)])
    if len(pairs.certain) == len(scene.pairs):
        output.warn(["there is no pair to check yet, so the node says unknown; add an obstacle"])
    return 0


def _touch_at_rest(pairs: DesignPairs, robot: Robot) -> str:
    """Returns the warning that the robot collides at rest, with a pose in which it does not."""
    names = listed((" ".join(pair) for pair in pairs.doubtful), 3)
    warning = f"these pairs touch at rest, and stay checked; see ignore_pairs: {names}"
    scene = Scene(robot)
    for pair in pairs.certain:
        scene.ignore(*map(glob.escape, pair))
    if pose := design_pairs.clear_pose(scene, robot):
        words = shlex.join(f"{joint}={value}" for joint, value in pose.items())
        return f"{warning}. `check` finds the robot clear with --joints {words}"
    return warning


def _robot_name(given: dict[str, Any]) -> str:
    settings = node_settings.parse(given)
    return read_blueprint(settings, settings.each_robot[""]).description.name


def _robot_parameters(options: Namespace) -> dict[str, Any]:
    """Returns the parameters that load the robot from any working directory."""
    folders = resources.folders(options.package_path)
    given = {
        "robot_description": _address(options.urdf, folders),
        "robot_description_semantic": _address(options.srdf, folders) if options.srdf else None,
        "xacro_args": options.xacro_args or None,
        "package_paths": list(map(str, folders)) or None,
        "use_visuals": options.use_visuals,
        "y_up": options.y_up,
    }
    return {name: value for name, value in given.items() if value is not None}


def _address(argument: str, folders: list[Path]) -> str:
    if argument == "-" or argument.startswith("package://"):
        return scene_options.text_or_path(argument)
    return str(resources.resolve(argument, folders).absolute())


def _robot(given: dict[str, Any]) -> list[str]:
    """Returns the robot's lines. A URDF that came on standard input is left to the topic."""
    heading = "Without robot_description, the robot comes from the topic of that name."
    left_out = []
    if "<" in given["robot_description"]:
        heading = "The robot comes from the topic robot_description."
        left_out.append("robot_description")
        if not given.get("robot_description_semantic", "").endswith(".xacro"):
            left_out.append("xacro_args")
    return [comment(heading), *(entry(*it) for it in given.items() if it[0] not in left_out)]


def _pairs(pairs: DesignPairs) -> list[str]:
    certain, doubtful = (
        [item(" ".join(map(_pattern, pair)), seen) for pair, seen in kind.items()] for kind in pairs
    )
    if not (certain or doubtful):
        return []
    if doubtful:
        certain.append(comment("These can also collide, so they stay checked unless you say so:"))
    key = "ignore_pairs:" if pairs.certain else comment("ignore_pairs:")
    lines = indented([*certain, *map(comment, doubtful)])
    return [comment("Pairs that touch by design."), key, *lines, ""]


def _pattern(name: str) -> str:
    """Returns a glob for a name with spaces or commas, at which `ignore_pairs` would split it."""
    return re.sub(r"[\s,]", "?", glob.escape(name)) if re.search(r"[\s,]", name) else name


def _obstacles(robot: Robot) -> list[str]:
    """Returns an example: a table under the first link that has geometry and does not move."""
    fixed = (link for link in robot.elements if not robot.kinematics.joints_moving([link]))
    frame = entry("frame", next(fixed, robot.root))
    box = "table: {box: [1.2, 0.8, 0.05], xyz: [0.0, 0.0, -0.03], " + frame
    return [
        comment("Add what stands around the robot. Sizes are metres."),
        *map(comment, ["obstacles:", *indented([box + "}"])]),
    ]


def _write(text: str, name: str) -> None:
    if name == "-":
        print(text, end="")
        return
    data = text.encode()
    try:
        with open(name, "xb") as file:
            file.write(data)
    except OSError as error:
        raise VertexRayError(f"cannot write {name}: {error.strerror}") from None
    start = f"ros2 launch vertex_ray_collision collision.launch.py params_file:={shlex.quote(name)}"
    for line in (
        f"wrote {name}. Beside the robot, run",
        start,
        "ros2 run vertex_ray_collision doctor",
    ):
        print(printable(line), file=sys.stderr)
