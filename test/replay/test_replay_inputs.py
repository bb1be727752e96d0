"""A replay finds the node's inputs in a bag, whatever their names and whenever they came."""

import numpy as np
import pytest

pytest.importorskip("rosbags", reason="rosbags is not installed")
pytest.importorskip("mcap", reason="mcap is not installed")

from support import BOX_STL, HERE, at, cube, joint, link, probe_scene, urdf, written
from support.monitor_cell import crate
from support.replays import HIT, NODE, assert_only_the_hit, probe_at, replay, touching
from support.urdfs import as_xacro

from tools import recording, sensor_messages
from tools.monitor_rig import frames_message, string_message
from tools.recording import Recording
from vertex_ray_collision.wire import markers
from vertex_ray_collision.wire.cdr import scalar

ROBOT = urdf(link("world"), link("probe", cube(0.1)), joint("world", "probe", "floating"))
WALL_ONLY = {"obstacles": probe_scene()["obstacles"]}
CRATE = markers.encode([crate(x=1.05)])  # its near face is where the wall's is


@pytest.mark.parametrize(
    ("space", "node", "tf"),
    [("", NODE, "/tf"), ("/left", "/left/checker", "/tf"), ("/a/b", f"/a/b{NODE}", "/a/b/tf")],
)
def test_the_robot_and_its_obstacles_come_from_the_bag_in_any_namespace(space, node, tf):
    with Recording("bag") as bag:
        bag.write(f"{space}/robot_description", 0, string_message(ROBOT))
        bag.write(f"{node}/obstacles", 0, CRATE)
        bag.write(f"{node}/in_collision", 0, scalar("B", False))
        bag.write(f"{node}/bodies/probe/in_collision", 0, scalar("B", False))
        bag.move(touching(*HIT), 2, topic=tf)
    result = replay(parameters=False)
    assert_only_the_hit(result)
    assert result.found["events"][0]["names"] == ["probe", "crate/0"]


def test_among_several_robots_none_is_guessed():
    with Recording("bag") as bag:
        for side, frames in (("/left", touching()), ("/right", touching(*HIT))):
            bag.write(f"{side}/robot_description", 0, string_message(ROBOT))
            bag.write(f"{side}{NODE}/obstacles", 0, CRATE)
            bag.move(frames, 2, topic=f"{side}/tf")
    assert "several nodes" in replay(parameters=False).errors
    assert "has no node /middle" in replay("--node", "middle", parameters=False).errors
    assert replay("--node", f"/left{NODE}", parameters=False).status == 0
    assert_only_the_hit(replay("--node", f"/right{NODE}", parameters=False))


def test_topics_of_other_names_are_pointed_out_and_can_be_remapped():
    with Recording("bag") as bag:
        bag.write("/detections", 0, CRATE, recording.TYPES["obstacles"])
        bag.write(f"/one{NODE}/in_collision", 0, scalar("B", False))
        bag.move(touching(), 2)
        bag.move(touching(*HIT), 2, topic="/one/tf")
    assert "any of /one/tf, /tf; choose one" in replay().errors
    assert "not checked: /detections" in replay("--remap", "tf", "/one/tf").errors
    remapped = replay("--remap", "/tf", "/one/tf", "--remap", "~/obstacles", "detections")
    assert remapped.spans("collision", "crate/0") == HIT
    for name, topic, words in (
        ("obstacle", "/detections", "did you mean 'obstacles'"),
        ("obstacles", "/detection", "did you mean '/detections'"),
        ("obstacles", "/tf", "holds tf2_msgs/msg/TFMessage"),
    ):
        wrong = replay("--remap", "tf", "/tf", "--remap", name, topic)
        assert (wrong.status, words in wrong.errors) == (2, True)


def test_a_robot_that_the_bag_lacks_is_given_as_for_the_other_commands():
    with Recording("bag") as bag:
        bag.move(touching(*HIT), 2)
    assert "no robot_description; give the robot with --urdf" in replay(parameters=False).errors
    written("probe.xacro", as_xacro(ROBOT).replace("0.1 0.1 0.1", "$(arg length) 0.1 0.1"))
    assert_only_the_hit(replay("--urdf", "probe.xacro", "length:=0.1", parameters=WALL_ONLY))
    assert replay("--urdf", "probe.xacro", "length:=0.05", parameters=WALL_ONLY).status == 0


@pytest.mark.parametrize("given", [WALL_ONLY, WALL_ONLY | {"planning_scene": "own"}, False])
def test_a_mesh_that_cannot_be_found_is_named(given):
    mesh = '<mesh filename="package://parts/box.stl"/>'
    with Recording("bag") as bag:
        bag.write("/robot_description", 0, string_message(ROBOT.replace(cube(0.1), mesh)))
        bag.write(f"{NODE}/obstacles", 0, markers.encode([crate(y=5, frame="world")]))
        bag.move(probe_at(1), 1)
    lacking = replay(parameters=given)
    assert lacking.status == 2
    assert "nothing in the bag could be checked: robot_description: refused" in lacking.errors
    assert "package 'parts' was not found" in lacking.errors
    written("parts/box.stl", BOX_STL.read_bytes())
    assert replay("--package-path", "parts", parameters=WALL_ONLY).spans("collision") == [(0, 1)]


@pytest.mark.parametrize(("published", "unknown"), [(-60, []), (1.5, [(0, 1.5)])])
def test_what_was_latched_before_the_recording_holds_from_its_start(published, unknown):
    with Recording("bag") as bag:
        bag.move(touching(*HIT), 2)
        bag.write("/robot_description", 1.7, string_message(ROBOT))
        static = frames_message({"table": ("world", HERE)}, recording.stamp_at(published))
        bag.write("/tf_static", 1.5, static)
    wall = WALL_ONLY["obstacles"]["wall"] | {"frame": "table"}
    result = replay(parameters={"obstacles": {"wall": wall}})
    assert (result.spans("collision"), result.spans("unknown")) == ([] if unknown else HIT, unknown)


def test_the_time_before_latched_obstacles_were_recorded_is_not_clear():
    with Recording("bag") as bag:
        bag.move(touching((0, 0.2)), 1)
        bag.declare(f"{NODE}/obstacles", latched=True)
        bag.write(f"{NODE}/obstacles", 0.3, CRATE)
    assert replay().spans("unknown", "latched") == [(0, 0.3)]


def test_publishers_that_contradict_each_other_are_never_clear_without_their_identities():
    with Recording("bag") as bag:
        bag.move(probe_at(0), 2)
        bag.move(probe_at(1), 1.5, since=1, rate=30)
    ((start, end),) = replay().spans("collision")
    assert (start, end > 1.5) == (1, True)
    with Recording("robots") as bag:
        bag.move(probe_at(0), 1)
        bag.declare("/robot_description", latched=True, publishers=2)
        for seconds, text in enumerate((ROBOT, ROBOT.replace("0.1", "0.2"))):
            bag.write("/robot_description", seconds, string_message(text))
    assert "give different robots" in replay(bag="robots", parameters=WALL_ONLY).errors


@pytest.mark.parametrize("kind", ["cloud", "depth", "scan"])
def test_a_sensor_sees_the_obstacle_and_its_silence_is_unknown(kind):
    def frame(distance, stamp):
        if kind == "depth":
            image = np.full((24, 32), distance)
            return sensor_messages.depth_message(image, "eye", stamp), "sensor_msgs/msg/Image"
        if kind == "scan":
            scan = sensor_messages.scan_message([distance, 9, 9, 9], "eye", stamp)
            return scan, "sensor_msgs/msg/LaserScan"
        cloud = sensor_messages.cloud_message([[distance, 0, 0]], "eye", stamp)
        return cloud, "sensor_msgs/msg/PointCloud2"

    topic = f"/eye/{kind}"
    eye = at(-1, rpy=(0, np.pi / 2 * (kind == "depth"), 0))
    with Recording("bag") as bag:
        bag.move(lambda _: {"probe": ("world", HERE), "eye": ("world", eye)}, 3)
        info = sensor_messages.camera_info_message(32, 24, 200, "eye")
        bag.write("/eye/camera_info", 0, info, "sensor_msgs/msg/CameraInfo")
        for tenth in range(21):
            distance = 0.925 if tenth in (10, 11) else 0.5
            bag.write(topic, tenth / 10, *frame(distance, recording.stamp_at(tenth / 10)))
    sensor = {"topic": topic, "type": kind, "memory": 0}
    result = replay(parameters=probe_scene(sensors={"eye": sensor}))
    assert result.spans("collision", "probe eye") == HIT
    assert result.spans("unknown") == result.spans("unknown", "silent") == [(2.51, 3)]
    assert f"not checked: {topic}" in replay().errors


@pytest.mark.parametrize("topic", ["collision_object", "monitored_planning_scene", "diffs_only"])
def test_a_planning_scene_comes_from_the_bag(topic):
    pytest.importorskip("moveit_msgs", reason="moveit_msgs is not installed")
    from rclpy.serialization import serialize_message
    from support import moveit

    from tools.moveit_messages import KINDS, build, solid

    def write(name, seconds, fields):
        data = serialize_message(build(KINDS[name], fields))
        bag.write(f"/{name}", seconds, data, f"moveit_msgs/msg/{KINDS[name].__name__}")

    box, frames = solid("crate", [0.1] * 3, (0.45, 0, 0.24), "base"), moveit.frames_at(moveit.BENT)
    with Recording("bag") as bag:
        bag.move(lambda _: frames, 1, rate=20)
        for name, text in moveit.PARAMETERS.items():
            bag.write(f"/{name}", 0.1, string_message(text), "std_msgs/msg/String")
        if topic == "monitored_planning_scene":
            write(topic, 0, moveit.START)
        if topic == "collision_object":
            write(topic, 0.5, box)
        else:
            objects = [box] if topic != "diffs_only" else []
            diff = {"is_diff": True, "world": {"collision_objects": objects}}
            write("monitored_planning_scene", 0.5, diff | {"robot_state": {"is_diff": True}})
    result = replay(parameters=False)
    if topic == "diffs_only":
        assert (result.status, "starts before move_group" in result.errors) == (2, True)
    else:
        assert (result.spans("collision", "crate"), result.spans("unknown")) == ([(0.5, 1)], [])
