"""Starts the collision node, a moving scene and RViz."""

import shlex
from pathlib import Path

from ament_index_python.packages import get_package_share_directory
from launch.actions import DeclareLaunchArgument as Argument
from launch.actions import OpaqueFunction, Shutdown
from launch.conditions import IfCondition
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node

from launch import Action, LaunchContext, LaunchDescription
from vertex_ray_collision.demo import scenes

PACKAGE = "vertex_ray_collision"


def nodes(context: LaunchContext) -> list[Action]:
    names = ("scene", "urdf", "srdf", "xacro_args", "y_up", "duration")
    scene, urdf, srdf, xacro_args, y_up, duration = (
        LaunchConfiguration(name).perform(context) for name in names
    )
    assignments = shlex.split(xacro_args)
    steered = IfCondition(LaunchConfiguration("keys")).evaluate(context)
    name = scenes.chosen(scene, steered)
    parameters = scenes.make(name, urdf, srdf, (), assignments).parameters
    parameters["y_up"] = y_up
    options = ["--no-node", f"--scene={scene}", f"--urdf={urdf}", f"--duration={duration}"]
    options += [f"--srdf={srdf}", *assignments]
    if steered:
        options.append("--keys")
    view_file = "cubes.rviz" if name == "cubes" and not urdf else "collision.rviz"
    view = Path(get_package_share_directory(PACKAGE), "config", view_file)
    return [
        Node(
            package=PACKAGE,
            executable="collision_node",
            parameters=[parameters],
            output="screen",
            on_exit=Shutdown(),
        ),
        Node(
            package=PACKAGE,
            executable="collision_demo",
            arguments=options,
            output="screen",
            on_exit=Shutdown(),
        ),
        Node(
            package="rviz2",
            executable="rviz2",
            arguments=["-d", str(view)],
            condition=IfCondition(LaunchConfiguration("rviz")),
        ),
    ]


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(
        [
            Argument("scene", default_value="arm", choices=list(scenes.NAMES)),
            Argument("urdf", default_value="", description="Your own robot, in place of the arm."),
            Argument("srdf", default_value="", description="Its SRDF."),
            Argument("xacro_args", default_value="", description="name:=value words for both."),
            Argument("y_up", default_value="auto", description="Turn its glTF meshes to Z-up."),
            Argument("keys", default_value="false", description="Steer the cube or guarded arm."),
            Argument("duration", default_value="inf", description="Seconds until it ends."),
            Argument("rviz", default_value="true", description="Start RViz."),
            OpaqueFunction(function=nodes),
        ]
    )
