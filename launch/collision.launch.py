"""Starts the collision node beside a running robot, and RViz on request."""

import shlex
import sys
from pathlib import Path

from ament_index_python.packages import get_package_share_directory
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch.conditions import IfCondition
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node

from launch import Action, LaunchContext, LaunchDescription
from vertex_ray_collision.ros import rviz
from vertex_ray_collision.settings import params_file
from vertex_ray_collision.values import texts

PACKAGE = "vertex_ray_collision"
CONFIG = Path(get_package_share_directory(PACKAGE), "config")
ARGUMENTS = {
    "params_file": (str(CONFIG / "collision.yaml"), "The node's parameters."),
    "urdf": ("", "A URDF or xacro file. Empty: as the parameter file says, else the topic."),
    "srdf": ("", "An SRDF or xacro file. Empty: as the parameter file says."),
    "xacro_args": ("", "name:=value words for both files, added to the parameter file's."),
    "y_up": (
        "",
        "true turns glTF meshes to Z-up. Empty: as the parameter file says, else as RViz.",
    ),
    "planning_scene": ("", "follow a move_group, own, or none. Empty: as the parameter file says."),
    "namespace": ("", "The robot's namespace, where its robot_description is."),
    "namespaced_tf": ("false", "true if TF is on <namespace>/tf and tf_static, as with Nav2."),
    "use_sim_time": ("", "true to follow /clock. Empty: as the parameter file says."),
    "guard_output": ("", "The controller's topic, to which the guard's output is remapped."),
    "rviz": ("false", "Also start RViz."),
    "rviz_frame": ("", "RViz's fixed frame. Empty: the node's, as soon as it has its robot."),
}


def robot_overrides(given: dict[str, str], parameters: dict[str, object]) -> dict[str, object]:
    """The parameters that the launch arguments about the robot and its scene set."""
    from_file = texts(parameters.get("xacro_args"), "xacro_args")
    overrides = {
        "robot_description": given["urdf"],
        "robot_description_semantic": given["srdf"],
        "xacro_args": [*from_file, *shlex.split(given["xacro_args"])],
        "y_up": given["y_up"],
        "planning_scene": given["planning_scene"],
    }
    return {name: value for name, value in overrides.items() if value}


def nodes(context: LaunchContext) -> list[Action]:
    given = {name: LaunchConfiguration(name).perform(context) for name in ARGUMENTS}
    namespace, file = given["namespace"], Path(given["params_file"]).expanduser()
    # launch only warns of a missing file, and the node would then run without its obstacles.
    pushed = "" if namespace.startswith("/") else context.launch_configurations.get("ros_namespace")
    name = "/" + "/".join(filter(None, f"{pushed or ''}/{namespace}/{PACKAGE}".split("/")))
    params_file.check_meant_for([file], name)
    parameters = params_file.read(file, name)
    overrides = robot_overrides(given, parameters)
    remappings = []
    if IfCondition(given["namespaced_tf"]).evaluate(context):
        remappings = [("/tf", "tf"), ("/tf_static", "tf_static")]
    if given["guard_output"]:
        remappings.append(("~/guard/safe_command", given["guard_output"]))
    clock = []
    if given["use_sim_time"]:
        clock = [{"use_sim_time": IfCondition(given["use_sim_time"]).evaluate(context)}]
    frame = given["rviz_frame"] or parameters.get("fixed_frame")
    return [
        Node(
            package=PACKAGE,
            executable="collision_node",
            namespace=namespace or None,
            remappings=remappings,
            parameters=[str(file), *clock, *([overrides] if overrides else [])],
            output="screen",
        ),
        Node(
            package="rviz2",
            executable="rviz2",
            namespace=namespace or None,
            remappings=remappings,
            arguments=["-d", str(CONFIG / "collision.rviz"), *(["-f", frame] if frame else [])],
            prefix=None if frame else shlex.join([sys.executable, "-m", rviz.__name__]),
            parameters=clock or [{"use_sim_time": parameters.get("use_sim_time", False)}],
            condition=IfCondition(given["rviz"]),
        ),
    ]


def generate_launch_description() -> LaunchDescription:
    declared = [
        DeclareLaunchArgument(name, default_value=default, description=meaning)
        for name, (default, meaning) in ARGUMENTS.items()
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=nodes)])
