"""The launch files and the manual's `ros2` commands, wherever ROS's own tools are installed."""

import os
import re
import shlex
import shutil
import signal
from pathlib import Path

import pytest
import yaml
from support import CASES, ROOT, at, guarded

pytest.importorskip("launch_ros", reason="launch_ros is not on PyPI; run these with `colcon test`")
if shutil.which("ros2") is None:
    pytest.skip("the command `ros2` is not installed", allow_module_level=True)

from tools.rig import GLOBAL_TOPICS, LATCHED, Checker
from vertex_ray_collision.demo.scenes import DATA

XACRO = CASES / "files" / "needs_argument.urdf.xacro"
# A daemon would outlive the test. Without one, `ros2` must be given time to discover the node.
NO_DAEMON = "--no-daemon", "--spin-time=3"
# Includes one of our launch files with all its topics inside the rig's namespace.
PARENT = """
from ament_index_python.packages import get_package_share_directory
from launch import LaunchDescription
from launch.actions import IncludeLaunchDescription
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch_ros.actions import PushRosNamespace, SetRemap

def generate_launch_description():
    remaps = [SetRemap("/" + topic, "{0}/" + topic) for topic in {1}]
    ours = PythonLaunchDescriptionSource(get_package_share_directory("{2}") + "/launch/{3}")
    return LaunchDescription([PushRosNamespace("{0}"), *remaps, IncludeLaunchDescription(ours)])
"""


def documented(rig, page, start):
    """A command from the manual, moved into the rig's namespace."""
    text = (ROOT / page).read_text().replace("\\\n", "")
    words = shlex.split(re.search(rf"(?m)^{start}.*", text)[0])
    if words[1] != "launch":
        return [rig.namespace + word if word.startswith("/vertex") else word for word in words]
    Path("parent.launch.py").write_text(PARENT.format(rig.namespace, GLOBAL_TOPICS, *words[2:4]))
    return ["ros2", "launch", str(Path("parent.launch.py").absolute()), *words[4:]]


def test_the_demo_with_the_readmes_commands(rig):
    launch = rig.run([*documented(rig, "README.md", "ros2 launch .* demo"), "rviz:=false"])
    node = Checker(rig, launch, "")
    rig.until(lambda: node.flags)  # `echo` gives up on a topic that is not there yet
    echo = rig.run([*documented(rig, "README.md", "ros2 topic echo"), *NO_DAEMON])
    rig.until(lambda: "collision: hand shelf" in launch.log and "data: true" in echo.log)
    change = rig.run([*documented(rig, "README.md", "ros2 param set"), *NO_DAEMON])
    rig.until(lambda: "successful" in change.log)
    rig.run(documented(rig, "docs/obstacles.md", "ros2 topic pub"))
    node.reaches("collision", "base crate/1")
    launch.popen.send_signal(signal.SIGINT)
    assert launch.wait() == 0
    assert launch.log.count("finished cleanly") == 2


def test_beside_a_robot_in_a_namespace_on_simulated_time(rig):
    shutil.copy(DATA / "cubes.yaml", "cell.yaml")
    command = documented(rig, "README.md", "ros2 launch .* collision.launch")
    launch = rig.run([*command, "rviz:=false", "namespace:=left", "use_sim_time:=true"])
    rig.sim_time, rig.frames = 10**9, {"sliding_cube": ("world", at(0.5))}
    node = Checker(rig, launch, "left")
    rig.until(lambda: node.flags)
    assert node.reaches("collision").header.stamp.sec < 100

    Path("cell.yaml").unlink()
    missing = rig.run([*command, "rviz:=false"])
    assert missing.wait() != 0
    assert "cell.yaml" in missing.log


def test_a_xacro_file_with_arguments(rig):
    wall = "{box: [0.1, 1.0, 1.0], frame: a, xyz: [1.0, 0.0, 0.0]}"
    Path("cell.yaml").write_text(f"/**: {{ros__parameters: {{obstacles: {{wall: {wall}}}}}}}")
    command = documented(rig, "README.md", "ros2 launch .* collision.launch")
    robot = [f"urdf:={XACRO}", "xacro_args:=side:=2", "y_up:=true"]
    launch = rig.run([*command, "rviz:=false", "namespace:=left", *robot])
    Checker(rig, launch, "left").reaches("collision", "a wall")


def test_one_argument_follows_move_group(rig):
    pytest.importorskip("moveit_msgs", reason="moveit_msgs is not installed")
    from support.moveit import BENT, CRATE, RECORDED, START, frames_at

    from tools.move_group_stand_in import MoveGroup

    Path("arm.urdf").write_text(RECORDED["urdf"])
    rig.frames = frames_at(BENT)
    MoveGroup(rig.node, RECORDED["srdf"], START, CRATE)
    where = ["urdf:=arm.urdf", f"namespace:={rig.namespace}", "namespaced_tf:=true"]
    launch = rig.run([*documented(rig, "docs/moveit.md", "ros2 launch"), *where])
    Checker(rig, launch, "").reaches("collision", "fore crate")


def test_one_argument_keeps_a_planning_scene_of_its_own(rig):
    pytest.importorskip("moveit_msgs", reason="moveit_msgs is not installed")
    Path("cell.yaml").write_text("/**: {ros__parameters: {padding: 0.01}}")
    command = documented(rig, "README.md", "ros2 launch .* collision.launch")
    rig.run([*command, "rviz:=false", f"urdf:={DATA / 'arm.urdf'}", "planning_scene:=own"])
    rig.until(lambda: rig.node.count_subscribers(f"{rig.namespace}/collision_object"))


def test_the_demo_with_a_xacro_file_of_the_users(rig):
    command = documented(rig, "README.md", "ros2 launch .* demo")
    launch = rig.run([*command, "rviz:=false", f"urdf:={XACRO}", "xacro_args:=side:=2"])
    Checker(rig, launch, "").reaches("collision", "a shelf")


def note_rviz_arguments(rig):
    """Put an `rviz2` that only writes its arguments to a file before any other."""
    program = Path("rviz/lib/rviz2/rviz2")
    index = Path("rviz/share/ament_index/resource_index/packages/rviz2")
    for path, text in ((index, ""), (program, '#!/bin/sh\necho "$@" > noted.txt\n')):
        path.parent.mkdir(parents=True)
        path.write_text(text)
    program.chmod(0o755)
    rig.environment["AMENT_PREFIX_PATH"] = f"{Path.cwd()}/rviz:{os.environ['AMENT_PREFIX_PATH']}"
    Path("noted.txt").touch()
    return Path("noted.txt").read_text


@pytest.mark.parametrize(("options", "frame"), [([], "base"), (["rviz_frame:=map"], "map")])
def test_rviz_opens_in_the_robots_own_frame(rig, options, frame):
    from std_msgs.msg import String

    noted = note_rviz_arguments(rig)
    Path("cell.yaml").write_text("/**: {ros__parameters: {padding: 0.01}}")
    description = rig.node.create_publisher(String, "left/robot_description", LATCHED)
    description.publish(String(data=(DATA / "arm.urdf").read_text()))
    command = documented(rig, "README.md", "ros2 launch .* collision.launch")
    rig.run([*command, "namespace:=left", *options])
    assert f"-f {frame} " in rig.until(noted)


@pytest.mark.parametrize(
    ("scene", "view", "words"),
    [
        ("cubes", "cubes", "collision: sliding_cube"),
        ("guard", "collision", "came no nearer"),
        ("two_arms", "collision", "came no nearer"),
    ],
)
def test_the_other_demos(rig, scene, view, words):
    noted = note_rviz_arguments(rig)
    command = documented(rig, "README.md", "ros2 launch .* demo")
    launch = rig.run([*command, f"scene:={scene}", "duration:=3"])
    rig.until(lambda: words in launch.log and f"/{view}.rviz" in noted())
    assert launch.wait() == 0


def test_the_guards_output_goes_to_the_controller(rig):
    Path("cell.yaml").write_text(yaml.dump({"/**": {"ros__parameters": guarded.parameters()}}))
    command = documented(rig, "README.md", "ros2 launch .* collision.launch")
    rig.run([*command, "rviz:=false", "guard_output:=controller/commands"])
    rig.until(lambda: rig.node.count_publishers(f"{rig.namespace}/controller/commands"))
    assert not rig.node.count_publishers(f"{rig.namespace}/vertex_ray_collision/guard/safe_command")
