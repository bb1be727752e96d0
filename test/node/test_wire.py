"""Our readers and writers against rclpy's."""

import numpy as np
import pytest

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

from builtin_interfaces.msg import Duration
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.serialization import deserialize_message, serialize_message
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool, ColorRGBA, Float64, Float64MultiArray, Header, MultiArrayDimension
from support import at, mutated
from support.markers import array, obstacle, points_of
from tf2_msgs.msg import TFMessage
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint
from visualization_msgs.msg import MarkerArray, UVCoordinate

from tools.monitor_rig import tf_message
from tools.rig import transforms, values_of
from vertex_ray_collision import VertexRayError
from vertex_ray_collision.display.clouds import HIT_POINT
from vertex_ray_collision.ros.outputs import clouds as our_clouds
from vertex_ray_collision.wire import cdr, diagnostics, joints, markers, trajectory
from vertex_ray_collision.wire.cdr import SECOND
from vertex_ray_collision.wire.transforms import Decoder

NAMES = ["", "a", "ab", "abc", "abcd", "größe"]  # every alignment


def test_transforms_of_equal_length_are_not_confused():
    decoder = Decoder()
    for names in (NAMES, NAMES[::-1], NAMES, []):
        frames = {f"{name}x": (f"/p{name}", at(i, 2, 3)) for i, name in enumerate(names)}
        read = decoder.decode(serialize_message(transforms(frames, 1_700_000_000_123_456_789)))
        assert (read.names.children, read.names.parents) == (
            list(frames),
            [f"p{name}" for name in names],
        )
        assert read.stamps == [1_700_000_000_123_456_789] * len(names)
        assert read.values.tolist() == [[i, 2, 3, 0, 0, 0, 1] for i in range(len(names))]


@pytest.mark.parametrize("order", "<>")
def test_rclpy_reads_the_tests_own_tf_messages(order):
    (item,) = deserialize_message(
        tf_message([("a", "bc", 5, range(7))], order), TFMessage
    ).transforms
    assert (item.child_frame_id, item.header.stamp.nanosec, item.transform.rotation.w) == (
        "bc",
        5,
        6,
    )


def full_markers():
    sent = []
    for i, name in enumerate(NAMES):
        points = np.arange(3 * i).reshape(-1, 3)
        marker = obstacle(
            name, i, 11, (i, 0, 0), frame=name, points=points, text=name, mesh_resource=name
        )
        marker.lifetime = Duration(sec=i, nanosec=7)
        marker.colors, marker.uv_coordinates = [ColorRGBA()] * i, [UVCoordinate()] * i
        marker.texture.data, marker.mesh_file.data = bytes(i), bytes(i + 1)
        sent.append(marker)
    return array(*sent)


def test_markers_both_ways():
    sent = full_markers()
    read = markers.decode(serialize_message(sent))
    back = deserialize_message(markers.encode(read), MarkerArray)
    for theirs, ours, again in zip(sent.markers, read, back.markers, strict=True):
        assert (ours.ns, ours.pose[0], ours.lifetime) == (
            theirs.ns,
            theirs.id,
            theirs.id * SECOND + 7,
        )
        np.testing.assert_array_equal(ours.points, points_of(theirs))
        theirs.colors, theirs.uv_coordinates, theirs.texture.data, theirs.mesh_file.data = (
            [],
            [],
            [],
            [],
        )
        assert again == theirs


def test_diagnostics_and_scalars():
    entries = [
        diagnostics.Entry(diagnostics.Level.STALE, name, name, {name: 1.5}) for name in NAMES
    ]
    read = deserialize_message(
        diagnostics.encode(3 * SECOND + 4, "map", "id", entries), DiagnosticArray
    )
    assert (read.header.stamp.sec, read.header.stamp.nanosec, read.header.frame_id) == (3, 4, "map")
    assert [(e.level, e.name, values_of(e)) for e in read.status] == [
        (b"\3", n, {n: "1.5"}) for n in NAMES
    ]
    assert deserialize_message(cdr.scalar("d", 0.25), Float64).data == 0.25
    assert [deserialize_message(cdr.scalar("B", flag), Bool).data for flag in (False, True)] == [
        False,
        True,
    ]


def test_joint_commands_and_states():
    numbers = Float64MultiArray(data=[1.5, -2.0])
    written = joints.encode_array(np.array(numbers.data))
    assert deserialize_message(written, Float64MultiArray) == numbers
    numbers.layout.dim = [MultiArrayDimension(label="joints", size=2, stride=2)]
    assert joints.decode_array(serialize_message(numbers)).tolist() == [1.5, -2]
    state = JointState(name=["a", "elbow"], position=[0.5, 1.0], velocity=[3.0, 4.0])
    state.header.stamp.nanosec, state.header.frame_id = 7, "base"
    decoded = joints.decode_state(serialize_message(state))
    assert decoded == (7, state.name, [0.5, 1], [3, 4])


def full_trajectory():
    points = [
        JointTrajectoryPoint(
            positions=[i + 0.5] * 6, effort=[1.0] * i, time_from_start=Duration(sec=i)
        )
        for i in range(3)
    ]
    return JointTrajectory(joint_names=NAMES, points=points)


def test_trajectories():
    names, times, (positions, _, _), _ = trajectory.decode(serialize_message(full_trajectory()))
    assert (names, positions[:, 5].tolist(), times.tolist()) == (NAMES, [0.5, 1.5, 2.5], [0, 1, 2])


@pytest.mark.parametrize(
    ("decode", "make"), [(markers.decode, full_markers), (trajectory.decode, full_trajectory)]
)
def test_damaged_messages_raise_only_our_error(decode, make):
    data, random, refused = serialize_message(make()), np.random.default_rng(0), 0
    for _ in range(1000):
        try:
            decode(mutated(data, random))
        except VertexRayError:
            refused += 1
    assert 0 < refused < 1000


@pytest.mark.parametrize("count", [0, 5])
def test_sensor_msgs_py_and_the_fallback_agree(count):
    clouds = pytest.importorskip(
        "sensor_msgs_py.point_cloud2", reason="sensor_msgs_py is not on PyPI"
    )
    points = np.arange(6 * count, dtype="<f4").view(HIT_POINT)
    cloud = our_clouds.float_cloud(Header(frame_id="map"), points)
    assert cloud == our_clouds.plain_cloud(Header(frame_id="map"), points)
    assert clouds.read_points(cloud).tolist() == points.tolist()
