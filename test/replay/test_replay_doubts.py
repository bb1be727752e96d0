"""A replay that lacks something, or checks nothing, says so and does not pass for clear."""

import pytest

pytest.importorskip("rosbags", reason="rosbags is not installed")
pytest.importorskip("mcap", reason="mcap is not installed")

from support import HERE, probe_scene
from support.monitor_cell import crate
from support.replays import NODE, probe_at, replay, touching

from tools import recording
from tools.monitor_rig import frames_message, stamped, tf_message
from tools.recording import START, Recording
from vertex_ray_collision.answers.episodes import Episode
from vertex_ray_collision.wire import diagnostics, markers
from vertex_ray_collision.wire.cdr import SECOND


@pytest.mark.parametrize(("ended", "status"), [(-5, 0), (0.5, 2)])
def test_an_obstacle_that_the_recorded_node_hit_and_the_replay_lacks_is_bad_input(ended, status):
    with Recording("bag") as bag:
        bag.move(probe_at(0), 1)
        for end in (None, recording.stamp_at(ended)):
            episode = Episode(("probe", "crate/7"), START - 9 * SECOND, end)
            data = diagnostics.encode(end or episode.start, "", NODE, [episode.entry()])
            bag.write(f"{NODE}/events", max(ended, 0) if end else 0, data)
    result = replay()
    assert (result.status, "probe with crate/7" in result.errors) == (status, status == 2)


def test_a_collision_that_only_the_recorded_node_found_is_bad_input_unless_that_is_meant():
    with Recording("bag") as bag:
        bag.move(touching(), 1)
        started = Episode(("probe", "wall"), recording.stamp_at(0.5))
        data = diagnostics.encode(started.start, "", NODE, [started.entry()])
        bag.write(f"{NODE}/events", 0.5, data)
    assert replay(parameters=probe_scene(padding=0.01)).status == 1
    for arguments, status in (((), 2), (("--what-if",), 0)):
        result = replay(*arguments)
        assert (result.status, "lacks: probe with wall" in result.errors) == (status, True)


@pytest.mark.parametrize("delay", [0.055, 0.805])
@pytest.mark.parametrize(("spans", "status"), [([(1.01, 1.04)], 1), ([], 0)])
def test_poses_that_come_after_newer_ones_are_checked(spans, status, delay):
    with Recording("bag") as bag:
        for step in range(200):
            seconds = step / 100
            message = frames_message(touching(*spans)(seconds), recording.stamp_at(seconds))
            bag.write("/tf", seconds + delay * (101 <= step < 104), message)
    assert replay().status == status


@pytest.mark.parametrize(
    ("robot_starts", "table_known", "ends", "status"),
    [(0, 0.4, 2, 0), (0, 1.6, 2, 2), (0, 4, 20, 0), (0, 6, 20, 2), (30, 31, 36, 0)],
)
def test_only_a_short_start_may_be_unknown(robot_starts, table_known, ends, status):
    with Recording("bag") as bag:
        bag.write("/rosout", 0, b"\0\1\0\0", "rcl_interfaces/msg/Log")
        bag.move(probe_at(0), ends, since=robot_starts, rate=10)
        bag.move(lambda _: {"table": ("world", HERE)}, ends, since=table_known, rate=10)
    cell = probe_scene()
    cell["obstacles"]["wall"]["frame"] = "table"
    result = replay(parameters=cell)
    assert (result.status, result.found["unknown_duration"]) == (status, table_known)
    assert ("could not be checked: wall: " in result.errors) == (status == 2)


@pytest.mark.parametrize("order", [1, -1])
def test_each_of_a_frames_poses_in_one_message_is_checked(order):
    frames = touching((1.01, 1.04))
    with Recording("bag") as bag:
        for step in range(5, 200, 5):
            times = [earlier / 100 for earlier in range(step - 4, step + 1)][::order]
            sent = [one for t in times for one in stamped(frames(t), recording.stamp_at(t))]
            bag.write("/tf", step / 100, tf_message(sent))
    result = replay()
    assert (result.status, result.found["unknown_duration"]) == (1, 0)
    assert result.found["closest"][0]["distance"] == pytest.approx(-0.005)


@pytest.mark.parametrize("resource", ["package://parts/box.stl", "/no/box.stl"])
def test_an_obstacle_whose_mesh_is_on_another_computer_is_not_no_collision(resource):
    with Recording("bag") as bag:
        bag.move(probe_at(0), 1)
        marker = crate(kind=markers.Kind.MESH_RESOURCE, mesh_resource=resource)
        bag.write(f"{NODE}/obstacles", 0.5, markers.encode([marker]))
    result = replay()
    assert (result.status, "0.500 s of the bag" in result.errors) == (2, True)
    assert "package 'parts'" in result.errors or "/no/box.stl" in result.errors


@pytest.mark.parametrize(
    "fault",
    [{"frame": "camera"}, {"frame": "camera", "lifetime": SECOND // 2}, {"scale": (0.1, 0.1, -1)}],
    ids=str,
)
def test_a_moment_without_obstacles_does_not_make_up_for_never_placing_them(fault):
    links = {"probe": {"box": [0.1] * 3}, "post": {"box": [0.1] * 3, "frame": "world"}}
    with Recording("bag") as bag:
        bag.move(probe_at(1), 1)
        bag.write(f"{NODE}/obstacles", 0.1, markers.encode([crate(**fault)]))
    result = replay(parameters={"links": links})
    assert (result.status, "could not be checked: " in result.errors) == (2, True)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--params", ""], "--params is empty"),
        (["--urdf", " "], "--urdf is empty"),
        (["--params", "other.yaml"], "--params is given twice"),
        (["padding:=0.05"], "padding:=0.05 is for a xacro file"),
        (["--remap", "tf", "/tf", "--remap", "tf", "/other"], "twice"),
    ],
)
def test_no_argument_is_passed_over(arguments, words):
    with Recording("bag") as bag:
        bag.move(probe_at(0), 0.1)
    result = replay(*arguments)
    assert (result.status, words in result.errors) == (2, True)


@pytest.mark.parametrize(
    ("parameters", "words", "is_said"),
    [
        ({}, "starts at 0.7 s; obstacles that were sent before", True),
        ({}, "only links.* were checked, and nothing on elbow", True),
        ({"use_robot_description": False}, "only links.*", False),
        ({"pair_padding": ["probe crates/* 0.5"]}, "no body matched crates/*", True),
        ({"pair_padding": ["probe crate/* 0.5"]}, "no body matched", False),
        ({"planning_scene": "own"}, "the bag has nothing on planning_scene", True),
    ],
)
def test_what_the_node_may_have_had_and_the_replay_lacks_gets_a_warning(parameters, words, is_said):
    with Recording("bag") as bag:
        bag.move(lambda _: {"probe": ("world", HERE), "elbow": ("world", HERE)}, 1, rate=10)
        bag.write(f"{NODE}/obstacles", 0.7, markers.encode([crate(x=1.05)]))
    assert (words in replay(parameters=probe_scene(**parameters)).errors) == is_said


@pytest.mark.parametrize(
    ("parameters", "words"),
    [
        ({"links": probe_scene()["links"]}, "need --params"),
        (probe_scene(frame_prefix="left/"), "no transform joins frame 'left/probe'"),
        (probe_scene(sensors={"eye": {"topic": "/points"}}), "no frame has come on /points"),
    ],
)
def test_a_bag_in_which_nothing_could_be_checked_is_bad_input(parameters, words):
    with Recording("bag") as bag:
        bag.move(probe_at(0), 1)
    status, found, errors = replay(parameters=parameters)
    assert (status, found) == (2, {})
    assert "nothing in the bag could be checked" in errors
    assert words in errors
