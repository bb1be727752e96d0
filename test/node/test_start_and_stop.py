"""How the real node starts, names its topics and stops, and the example that listens to it."""

import re
import signal
import sys

import pytest

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

from geometry_msgs.msg import Twist, TwistStamped
from std_msgs.msg import Bool, String
from support import CASES, HERE, ROOT, SLIDER, at, probe_scene

from tools.rig import LATCHED, transforms
from vertex_ray_collision.ros.outputs import bodies as body_topics


@pytest.mark.parametrize(
    ("parameters", "words"),
    [
        ({"obstacles": {"t": {"mesh": "absent.stl"}}}, "obstacles.t: absent.stl does not exist"),
        ({"links": {"t": {"mesh": str(CASES / "meshes/lfs_pointer.stl")}}}, "git lfs pull"),
        ({"robot_description": SLIDER.replace("0.02", "x")}, "link 'cube'"),
        ({"tf_timout": 1}, "did you mean 'tf_timeout'"),
        ({"rate": -1}, "rate must be a number"),
        ({"obstacles": {"t": {"box": [1, 0.5, 1]}}}, "[0.0, 0.5]"),
        ("misnamed: {ros__parameters: {obstacles: {t: {sphere: 1}}}}", "but this node is"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_bad_input_stops_start_up_with_one_line(rig, parameters, words):
    process = rig.launch(parameters)
    assert process.wait() == 2
    ours = [line for line in process.log.splitlines() if not line.startswith("[")]  # rcl's own log
    assert len(ours) == 1
    assert words in ours[0]


def test_the_garbage_collector_leaves_out_what_start_up_has_loaded(rig):
    program = """
import gc, os, signal, sys
from vertex_ray_collision.ros.main import main
def count(*_):
    os.write(1, f"objects {len(gc.get_objects())} {gc.get_freeze_count()}\\n".encode())
signal.signal(signal.SIGUSR1, count)
sys.exit(main())
"""
    rig.frames = {"probe": ("world", HERE)}
    node = rig.start(probe_scene(), program=[sys.executable, "-c", program])
    node.reaches("clear")
    node.process.popen.send_signal(signal.SIGUSR1)
    counts = rig.until(lambda: re.search(r"objects (\d+) (\d+)", node.process.log))
    collected, left_out = map(int, counts.groups())
    assert collected < left_out / 5


def test_ctrl_c_exits_0_and_leaves_true_as_the_last_word(rig):
    rig.frames = {"probe": ("world", HERE)}
    node = rig.start(probe_scene())
    node.reaches("clear")
    node.process.popen.send_signal(signal.SIGINT)
    rig.until(lambda: node.process.popen.poll() is not None and node.flags[-1].data)
    rig.wait(0.2)  # for any boolean after that one
    assert (node.process.popen.returncode, node.flags[-1].data) == (0, True)
    assert "Traceback" not in node.process.log


def test_pairs_that_collide_at_start_up_are_listed_once(rig):
    rig.tf_static.publish(transforms({"probe": ("world", at(0.95))}, 0))
    node = rig.start(probe_scene(ignore_pairs=["probe wal"]))
    rig.until(lambda: 'ignore_pairs: ["probe wall"]' in node.process.log)
    rig.until(lambda: "no body matches wal " in node.process.log)
    rig.wait(1.2)
    assert node.process.log.count("collide at start-up") == 1


def test_names_that_are_no_topic_names(rig):
    tokens = {"a-b": "a_b_2", "a_b": "a_b", "3d/cam 1": "body_3d_cam_1"}
    links = {
        name: {"sphere": 0.1, "frame": "world", "xyz": [i, 0, 0]} for i, name in enumerate(tokens)
    }
    node = rig.start(probe_scene(links=links))
    flags = [
        rig.watch(Bool, f"{node.name}/bodies/{t}/in_collision", LATCHED) for t in tokens.values()
    ]
    rig.until(lambda: all(flags))
    assert [[flag.data for flag in own] for own in flags] == [[False], [True], [False]]


def test_two_robots_in_their_own_namespaces(rig):
    nodes = {}
    for name in ("left", "right"):
        rig.node.create_publisher(String, f"{name}/robot_description", LATCHED).publish(
            String(data=SLIDER)
        )
        rig.frames |= {f"{name}/rail": ("world", HERE), f"{name}/cube": (f"{name}/rail", HERE)}
        parameters = {"frame_prefix": f"{name}/", "obstacles": probe_scene()["obstacles"]}
        nodes[name] = rig.start(parameters, namespace=name)
    rig.frames["right/cube"] = "right/rail", at(1)
    nodes["right"].reaches("collision", "cube wall")
    assert nodes["left"].reaches("clear").header.frame_id == "left/rail"


EXAMPLE = [sys.executable, str(ROOT / "examples/stop_on_collision.py")]


def test_the_example_consumer_stamps_its_commands_for_a_base_that_wants_that(rig):
    commands = rig.watch(TwistStamped, "base/cmd_vel")
    clear = rig.node.create_publisher(Bool, "vertex_ray_collision/in_collision", 1)
    rig.node.create_timer(0.05, lambda: clear.publish(Bool()))
    before = rig.now() // 10**9
    rig.run([*EXAMPLE, *rig.ros_arguments(), "-r", "cmd_vel:=base/cmd_vel"])
    rig.until(lambda: commands and commands[-1].twist.linear.x > 0)
    assert commands[-1].header.stamp.sec >= before


def test_the_example_consumer_stops_on_true_and_on_silence(rig):
    commands = rig.watch(Twist, "cmd_vel")
    rig.run([*EXAMPLE, *rig.ros_arguments()])
    assert rig.until(lambda: commands)[0].linear.x == 0
    node = rig.start(probe_scene())
    for x, moving in ((0, True), (0.95, False), (0, True)):
        rig.frames = {"probe": ("world", at(x))}
        rig.until(lambda moving=moving: (commands[-1].linear.x > 0) == moving)
    node.process.popen.kill()
    rig.until(lambda: commands[-1].linear.x == 0)
    assert not node.flags[-1].data


def test_ever_new_names_stop_getting_topics_but_known_ones_keep_them(rig, monkeypatch):
    monkeypatch.setattr(body_topics, "MOST_BODY_NAMES", 2)
    monkeypatch.setattr(body_topics, "_CREATION_SECONDS", 60)  # however slow the middleware is
    bodies = body_topics.BodyTopics(rig.node, print)
    for names in ("a", "b", "c", "ac", "ac", "ac"):
        bodies.update(dict.fromkeys(names, False))
    published = [publisher.topic_name for publisher in rig.node.publishers]
    assert [name for name in published if "/bodies/" in name] == [
        f"{rig.namespace}/rig/bodies/a/in_collision"
    ]
