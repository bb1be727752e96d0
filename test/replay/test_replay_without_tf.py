"""Where a bag lacks transforms of the robot, the URDF and the joint states stand in."""

import numpy as np
import pytest

pytest.importorskip("rosbags", reason="rosbags is not installed")
pytest.importorskip("mcap", reason="mcap is not installed")

from rosbags.typesys import Stores, get_typestore
from support import cube, joint, link, two_arms, urdf, written
from support.replays import replay

from tools import recording
from tools.monitor_rig import frames_message, joint_frames, string_message
from tools.recording import Recording
from vertex_ray_collision import Robot
from vertex_ray_collision.wire.cdr import SECOND

TYPES = get_typestore(Stores.ROS2_JAZZY)
JOINT_STATE = "sensor_msgs/msg/JointState"
ARM = urdf(
    *(link(name) for name in ("world", "mount", "arm", "slide")),
    link("finger", (cube(0.1), "0.1 0 0")),
    joint("world", "mount", "fixed", xyz="0.2 0 0"),
    joint("mount", "arm", axis="0 0.6 0.8"),
    joint("arm", "slide", "prismatic", xyz="0.3 0 0", axis="1 0 0"),
    joint("slide", "finger", extra='<mimic joint="to_arm" multiplier="-2" offset="0.1"/>'),
).replace("<origin ", '<origin rpy="0.1 -0.2 0.15" ')
CELL = {"obstacles": {"wall": {"box": [0.1, 3.0, 3.0], "frame": "world", "xyz": [1.0, 0.0, 0.0]}}}


def joint_state(q, stamp):
    time = TYPES.types["builtin_interfaces/msg/Time"](*divmod(stamp, SECOND))
    header, none = TYPES.types["std_msgs/msg/Header"](time, ""), np.zeros(0)
    message = TYPES.types[JOINT_STATE](header, list(q), np.array([*q.values()]), none, none)
    return bytes(TYPES.serialize_cdr(message, JOINT_STATE))


def record(path, topics, until=2, stamp=recording.stamp_at):
    robot = Robot.load(written("arm.urdf", ARM))
    with Recording(path) as bag:
        for step in range(101):
            seconds = step / 50
            q = {"to_arm": 0.3 * seconds, "to_slide": 0.5 * np.sin(seconds * np.pi / 2)}
            frames = joint_frames(robot, robot.kinematics.vector(q))
            static = {"mount": frames.pop("mount")}
            if "tf" in topics:
                bag.write("/tf", seconds, frames_message(frames, stamp(seconds)))
            if "joint_states" in topics and seconds <= until:
                bag.write("/joint_states", seconds, joint_state(q, stamp(seconds)), JOINT_STATE)
        if "tf_static" in topics:
            bag.write("/tf_static", 0, frames_message(static, 0))
        bag.write("/robot_description", 2, string_message(ARM))


@pytest.mark.parametrize("urdf_option", [("--urdf", "arm.urdf"), ()], ids=["given", "recorded"])
@pytest.mark.parametrize("topics", ["tf", "joint_states", "joint_states tf_static"])
def test_the_result_is_that_of_a_complete_bag(topics, urdf_option):
    record("complete", ["tf", "tf_static", "joint_states"])
    record("bag", topics.split())
    complete = replay(parameters=CELL, bag="complete")
    result = replay(*urdf_option, parameters=CELL)
    assert (complete.status, complete.errors, complete.spans("unknown")) == (1, "", [])
    assert result.found["events"] == complete.found["events"]
    depths = [it.found["closest"][0]["distance"] for it in (result, complete)]
    assert depths[0] == pytest.approx(depths[1], abs=1e-6)
    assert "the URDF and joint_states stand in" in result.errors


def test_joint_states_on_another_clock_are_checked():
    record("bag", ["joint_states"], stamp=lambda seconds: round((1 + seconds / 10) * SECOND))
    result = replay(parameters=CELL)
    assert (result.status, result.spans("unknown")) == (1, [])


def test_joint_states_that_end_go_stale():
    record("bag", ["joint_states"], until=0.2)
    result = replay(parameters=CELL)
    assert (result.status, "is stale" in result.errors) == (2, True)


@pytest.mark.parametrize("prefix", ["{}/", "{}_"])
def test_two_robots_are_replayed_from_tf_or_from_their_joint_states(prefix):
    results = []
    for path in ("tf", "joint_states"):
        with Recording(path) as bag:
            for seconds in np.linspace(0, 1, 51).tolist():
                q, stamp = (
                    np.sin(np.pi * seconds) * np.array(two_arms.OUT),
                    recording.stamp_at(seconds),
                )
                frames = two_arms.frames(q, two_arms.OUT, prefix=prefix)
                bases = {name: frames.pop(name) for name in list(frames) if name.endswith("base")}
                if path == "tf":
                    bag.write("/tf", seconds, frames_message(frames, stamp))
                for name, own in (("left", q), ("right", two_arms.OUT)):
                    named = dict(zip(two_arms.ARM.joint_names, own, strict=True))
                    bag.write(
                        f"/{name}/joint_states", seconds, joint_state(named, stamp), JOINT_STATE
                    )
            bag.write("/tf_static", 0, frames_message(bases, 0))
            for name in two_arms.BASES:
                bag.write(f"/{name}/robot_description", 0.3, string_message(two_arms.URDF))
        results.append(replay(parameters={"robots": list(two_arms.BASES)}, bag=path))
    assert results[0].spans("collision", "left/hand right/forearm") and not results[0].spans(
        "unknown"
    )
    assert results[0].found["events"] == results[1].found["events"]
    assert "list them as `robots`" in replay(parameters=False, bag="tf").errors
