"""Each fault turns the boolean true in time and names its cause; then the node clears again."""

from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

from diagnostic_msgs.msg import DiagnosticArray
from std_msgs.msg import Bool, Float64
from support import HERE, at, mutated, probe_scene
from support.live_cell import publisher_of_changes
from support.markers import array, obstacle
from support.programs import failing_node
from visualization_msgs.msg import Marker

from tools.monitor_rig import tf_message
from tools.rig import LATCHED, transforms, values_of
from vertex_ray_collision.wire.cdr import SECOND

RATE, TIMEOUT = 10, 0.5
SCENE = probe_scene(rate=RATE, tf_timeout=TIMEOUT)
GOOD = {"base": ("world", HERE), "probe": ("base", HERE)}


@pytest.fixture
def node(rig):
    rig.frames = dict(GOOD)
    started = rig.start(SCENE)
    started.reaches("clear")
    started.catches_up()
    return started


def turns_unknown(node, words):
    """Ticks are counted, not seconds, so that a slow machine cannot fail this."""
    before = len(node.flags) + 1  # one boolean from before the fault may still be on its way
    status = node.reaches("unknown", words)
    assert sum(not flag.data for flag in node.flags[before:]) < TIMEOUT * RATE + 2
    return status


def test_no_tf_yet(rig):
    node = rig.start(SCENE)
    clearances = rig.watch(Float64, f"{node.name}/clearance")
    node.reaches("unknown", "no transform joins frame 'probe' to 'world'")
    assert rig.until(lambda: clearances)[-1].data == 0
    assert all(flag.data for flag in node.flags)
    rig.frames = GOOD
    node.reaches("clear")


def test_one_frame_silent(rig, node):
    health = rig.watch(DiagnosticArray, "diagnostics")
    del rig.frames["base"]
    cause = values_of(turns_unknown(node, "frame 'base' is stale").status[-1])
    assert (cause["frame"], cause["bodies"], float(cause["age"]) > TIMEOUT) == (
        "base",
        "probe",
        True,
    )
    rig.until(lambda: health and values_of(health[-1].status[0])["stale_frames"] == "base")
    assert float(values_of(health[-1].status[0])["achieved_rate"]) > 0
    rig.until(lambda: "check its publisher" in node.process.log)
    rig.wait(2.2)
    assert node.process.log.count("check its publisher") == 1
    rig.frames = GOOD
    node.reaches("clear")


@pytest.mark.parametrize(
    ("base", "words"),
    [
        (("elsewhere", HERE), "no transform joins frame 'elsewhere'"),
        (("probe", HERE), "loop"),
        (("world", at(np.nan)), "NaN"),
        (("world", at(np.inf)), "infinite"),
    ],
)
def test_a_broken_tree_or_pose(rig, node, base, words):
    rig.frames["base"] = base
    turns_unknown(node, words)
    rig.frames = GOOD
    node.reaches("clear")


def test_stamps_from_the_future(rig, node):
    rig.frames = {}
    rig.tf.publish(transforms(GOOD, rig.now() + 3600 * SECOND))
    turns_unknown(node, "future")
    rig.frames = GOOD | {"probe": ("base", at(0.95))}
    node.reaches("collision")


def test_simulated_time_that_starts_pauses_jumps_back_and_dies(rig):
    node = rig.start(SCENE | {"use_sim_time": True})
    node.reaches("unknown", "/clock is silent")
    rig.tf_static.publish(transforms({"base": GOOD["base"]}, 0))
    rig.sim_time, rig.frames = 100 * SECOND, {"probe": GOOD["probe"]}
    assert node.reaches("clear").header.stamp.sec in range(100, 130)

    rig.sim_step, rig.frames, before = 0, {}, len(node.flags)
    rig.until(lambda: len(node.flags) > before + 2 * TIMEOUT * RATE)
    assert not any(flag.data for flag in node.flags[before:])

    rig.sim_time, rig.sim_step, before = 5 * SECOND, 20_000_000, len(node.statuses)
    turns_unknown(node, "")
    assert any("jumped back" in entry.message for s in node.statuses[before:] for entry in s.status)
    rig.frames = {"probe": GOOD["probe"]}
    assert node.reaches("clear").header.stamp.sec < 40

    rig.sim_time, rig.frames = None, {}
    turns_unknown(node, "/clock is silent")


def test_a_refused_obstacle(rig, node):
    obstacles = publisher_of_changes(node)
    Path("empty.stl").touch()
    for bad, words in [
        ({"kind": Marker.ARROW}, "type 0 cannot be checked"),
        ({"scale": (1, 0, 1)}, "scale"),
        ({"xyz": (np.nan, 0, 0)}, "NaN"),
        ({"frame": ""}, "frame_id"),
        ({"kind": Marker.TRIANGLE_LIST, "points": [(0, 0, 0)] * 4}, "4 points"),
        ({"kind": Marker.MESH_RESOURCE, "mesh_resource": "package://absent/a.stl"}, "'absent'"),
        ({"kind": Marker.MESH_RESOURCE, "mesh_resource": "empty.stl"}, "file is empty"),
    ]:
        obstacles.publish(array(obstacle(**{"xyz": (0, 3, 0)} | bad)))
        assert turns_unknown(node, words).status[-1].name == "obstacle 'box/0'"
        fix = obstacle(action=Marker.DELETE) if "kind" in bad else obstacle(xyz=(0, 3, 0))
        obstacles.publish(array(fix))
        node.reaches("clear")


def test_an_exception_inside_a_check(rig):
    rig.frames = GOOD
    node = rig.start(SCENE, program=failing_node("scene.snapshot", "Snapshot.contacts"))
    body = rig.watch(Bool, f"{node.name}/bodies/wall/in_collision", LATCHED)
    node.reaches("clear")
    Path("fail").touch()
    turns_unknown(node, "ZeroDivisionError")
    rig.until(lambda: body and body[-1].data)
    Path("fail").unlink()
    node.reaches("clear")
    rig.until(lambda: not body[-1].data)


def test_a_stale_body_leaves_the_others_checked_and_a_collision_outranks_it(rig):
    rig.frames = dict(GOOD)
    lost = {"lost": {"sphere": 0.1}, "other": {"sphere": 0.1, "frame": "world", "xyz": [0, 3, 0]}}
    node = rig.start(SCENE | {"obstacles": SCENE["obstacles"] | lost, "ignore_pairs": []})
    names = ("probe", "wall", "lost", "other")
    flags = [rig.watch(Bool, f"{node.name}/bodies/{name}/in_collision", LATCHED) for name in names]
    rig.until(lambda: all(flags) and [own[-1].data for own in flags] == [True, False, True, False])
    rig.frames["probe"] = "base", at(0.95)
    node.reaches("collision", "frame 'lost'")
    rig.until(lambda: [own[-1].data for own in flags] == [True, True, True, False])


def test_an_empty_scene_is_unknown(rig):
    node = rig.start({})
    node.reaches("unknown", "the scene is empty")
    assert all(flag.data for flag in node.flags)


def test_big_endian_and_damaged_messages(rig, node):
    rig.frames, random = {}, np.random.default_rng(0)

    def message(x, order):
        pose = (x, 0, 0, 0, 0, 0, 1)
        return tf_message(
            [("world", "probe", rig.now(), pose), ("world", "spare", rig.now(), pose)], order
        )

    for _ in range(200):
        rig.tf.publish(message(0, "<")[:4] + mutated(message(0, "<")[4:], random).ljust(4))
        rig.wait(0.002)
    rig.node.create_timer(0.02, lambda: rig.tf.publish(message(0.95, ">")))
    node.reaches("collision")
    assert node.process.stop() == 0
