"""The faults that the middleware, the process or its console are part of, through the real node."""

import os
import signal
import subprocess
from pathlib import Path

import pytest
import trimesh

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

from rosgraph_msgs.msg import Clock
from std_msgs.msg import Bool, String
from support import HERE, at
from support.live_cell import BEST_EFFORT, clear_node, stays_true
from support.monitor_cell import ARM, CAMERA, CELL, IN_WALL
from support.programs import failing_node, held_node
from tf2_msgs.msg import TFMessage

from tools.rig import LATCHED, NODE, PATIENCE, Checker, transforms, values_of
from vertex_ray_collision.wire.cdr import SECOND


def test_links_add_to_a_urdf_that_was_latched_before_the_node_started(rig):
    rig.node.create_publisher(String, "robot_description", LATCHED).publish(String(data=ARM))
    rig.frames = {"base": ("world", HERE), "tool": ("base", IN_WALL)}
    node = rig.start(CELL | {"links": {"chassis": {"box": 0.1, "frame": "base"}}})
    node.reaches("collision", "tool wall")
    assert all(flag.data for flag in node.flags)


def test_a_second_description_names_both_publishers_until_it_has_gone(rig):
    rig.node.create_publisher(String, "robot_description", LATCHED).publish(String(data=ARM))
    rig.frames = {"base": ("world", HERE), "tool": ("base", IN_WALL), "camera": ("world", HERE)}
    node = rig.start({"obstacles": CELL["obstacles"]})
    node.reaches("collision")
    driver = rig.other_node("camera_driver")
    driver.create_publisher(String, "robot_description", LATCHED).publish(String(data=CAMERA))
    names = f"({rig.namespace}/camera_driver, {rig.namespace}/rig)"
    node.reaches("collision", names)
    rig.frames["tool"] = "base", HERE
    node.reaches("unknown", names)
    assert all(flag.data for flag in node.flags)
    driver.destroy_node()
    node.reaches("clear")
    rig.frames["tool"] = "base", IN_WALL
    node.reaches("collision", "tool wall")


def test_another_nodes_parameter_file_stops_start_up(rig):
    process = rig.launch("amcl: {ros__parameters: {max_particles: 2000}}")
    assert process.wait() == 2
    assert "is for /amcl, and has no parameters for this node" in process.log


def test_namespaced_tf_is_warned_of_or_listened_to(rig):
    rig.frames = {"tool": ("world", HERE)}  # another robot, with the same links
    own = rig.node.create_publisher(TFMessage, "robot1/tf", 100)
    rig.node.create_timer(
        0.02, lambda: own.publish(transforms({"tool": ("world", IN_WALL)}, rig.now()))
    )
    deaf = rig.launch(CELL, "robot1")
    rig.until(lambda: "robot1/tf has publishers" in deaf.log and "namespaced_tf:=true" in deaf.log)
    deaf.stop()
    node = rig.start(CELL, namespace="robot1", program=[*NODE, "--ros-args", "-r", "/tf:=tf"])
    node.reaches("collision")
    rig.wait(1.2)
    assert all(flag.data for flag in node.flags)
    assert "has publishers" not in node.process.log


def test_two_publishers_of_one_frame(rig):
    node = clear_node(rig)
    rival = rig.other_node("rival").create_publisher(TFMessage, "tf", 100)
    in_wall = {"tool": ("world", IN_WALL)}
    timer = rig.node.create_timer(
        0.02, lambda: rival.publish(transforms(in_wall, rig.now() - 30_000_000))
    )
    node.reaches("collision", "tool wall")
    assert stays_true(node, 30)
    rig.until(lambda: "TF gives tool several places" in node.process.log)
    timer.cancel()
    node.reaches("clear")


def test_a_rival_static_transform_and_a_cut_one_count_until_their_publisher_has_gone(rig):
    rival = rig.other_node("rival").create_publisher(TFMessage, "tf_static", LATCHED)
    rival.publish(transforms({"tool": ("world", IN_WALL)}, 0))
    rig.tf_static.publish(transforms({"tool": ("world", HERE)}, 0))
    node = rig.start(CELL)
    node.reaches("collision")
    rig.tf_static.publish(transforms({"tool": ("world", HERE)}, 0))
    assert stays_true(node, 45) and all(flag.data for flag in node.flags)
    rival.destroy()
    node.reaches("clear")

    cut = rig.other_node("cut").create_publisher(TFMessage, "tf_static", LATCHED)
    cut.publish(b"\0\1\0\0\5\0\0\0")
    node.reaches("unknown", "could not be read")
    assert stays_true(node, 45)
    cut.destroy()
    node.reaches("clear")


def test_distances_that_take_for_ever_hold_up_neither_the_boolean_nor_the_status(rig):
    rig.frames = {"tool": ("world", HERE)}
    node = rig.start(CELL, program=held_node("answers.status", "measure"))
    summary = node.reaches("clear").status[0]
    assert values_of(summary)["distances"] == "not measured in time"
    rig.frames = {"tool": ("world", IN_WALL)}
    node.reaches("collision", "tool wall")
    Path("go").touch()
    rig.until(lambda: "signed_distance" in str(node.statuses[-1]))


def test_concentric_meshes_leave_the_boolean_ticking(rig):
    """Their distance takes seconds, since every pair of triangles is about as near as any other."""
    trimesh.creation.icosphere(6).export("ball.stl")
    inner, outer = {"mesh": "ball.stl", "scale": 0.91}, {"mesh": "ball.stl", "frame": "world"}
    rig.frames = {"tool": ("world", HERE)}
    node = rig.start({"links": {"tool": inner}, "obstacles": {"shell": outer | {"solid": False}}})
    node.reaches("clear")
    rig.frames = {"tool": ("world", at(0.5))}
    assert node.reaches("collision") and stays_true(node)


def test_a_console_that_nobody_reads(rig):
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    with pytest.raises(BlockingIOError):
        while True:
            os.write(writer, b"." * 4096)
    os.set_blocking(writer, True)
    command = [*NODE, *rig.ros_arguments(), "-p", "links.tool.sphere:=0.1"]
    command += ["-p", "obstacles.base.sphere:=0.1"]
    with subprocess.Popen(command, env=os.environ | rig.environment, stderr=writer) as process:
        try:
            node = Checker(rig, None)
            rig.until(lambda: len(node.flags) > 75)  # it has wanted to log since the thirtieth
            rig.frames = {"tool": ("world", HERE), "base": ("world", IN_WALL)}
            node.reaches("clear")
            process.send_signal(signal.SIGINT)
            assert process.wait(PATIENCE) == 0
        finally:
            process.kill()
            os.close(reader)
            os.close(writer)


def test_a_negative_clock(rig):
    rig.sim_time = 100 * SECOND
    node = clear_node(rig, use_sim_time=True)
    clock, rig.sim_time = rig.publisher(Clock, "clock"), None
    negative = Clock()
    negative.clock.sec = -5
    timer = rig.node.create_timer(0.02, lambda: clock.publish(negative))
    node.reaches("unknown", "negative")
    assert node.set("padding", 0.01).successful  # its executor lives too
    timer.cancel()
    rig.sim_time = 200 * SECOND
    node.reaches("clear")


@pytest.mark.parametrize(
    ("module", "method"), [("status", "StatusTopics.publish"), ("display", "Display.offer")]
)
def test_an_exception_while_publishing_turns_every_boolean_true(rig, module, method):
    rig.frames = {"tool": ("world", HERE)}
    node = rig.start(CELL, program=failing_node(f"ros.outputs.{module}", method))
    bodies = [
        rig.watch(Bool, f"{node.name}/bodies/{n}/in_collision", LATCHED) for n in ("tool", "wall")
    ]
    node.reaches("clear")
    rig.until(lambda: all(flags and not flags[-1].data for flags in bodies))
    Path("fail").touch()
    rig.until(lambda: all(flags[-1].data for flags in (node.flags, *bodies)))
    assert stays_true(node, 45)
    Path("fail").unlink()
    rig.until(lambda: not any(flags[-1].data for flags in (node.flags, *bodies)))


def test_a_qos_override_for_best_effort_tf_is_honoured(rig):
    tf = rig.node.create_publisher(TFMessage, "tf", BEST_EFFORT)
    rig.node.create_timer(
        0.02, lambda: tf.publish(transforms({"tool": ("world", IN_WALL)}, rig.now()))
    )
    overrides = {
        "/tf": {"subscription": {"reliability": "best_effort"}},
        "/td": {"publisher": {"depth": 1}},
    }
    node = rig.start(CELL | {"qos_overrides": overrides})
    node.reaches("collision")
    rig.until(lambda: "has no topic /td" in node.process.log)
    assert "has no topic /tf" not in node.process.log

    misspelt = rig.launch(CELL | {"qos_overrides./tf.subscription.reliability": "best_efort"}, "b")
    assert (misspelt.wait(), "did you mean 'best_effort'" in misspelt.log) == (2, True)
