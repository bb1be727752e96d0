"""Our readers of sensor messages against rclpy's serialiser."""

import numpy as np
import pytest

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

from rclpy.serialization import deserialize_message, serialize_message
from sensor_msgs.msg import CameraInfo, Image, LaserScan, PointCloud2, PointField, RegionOfInterest
from std_msgs.msg import Header
from support import mutated

from tools import sensor_messages
from tools.rig import stamp
from vertex_ray_collision import Scene, Sensor, VertexRayError
from vertex_ray_collision.wire import sensors

HEADER = Header(stamp=stamp(5_000_000_007), frame_id="/eye")
DATATYPES = {"i2": 3, "u2": 4, "u4": 6, "f4": 7, "f8": 8}
XYZ = [("x", "f4", 0), ("y", "f4", 4), ("z", "f4", 8)]
LAYOUTS = {
    "RealSense": (20, [*XYZ, ("rgb", "f4", 16)]),
    "Ouster": (48, [*XYZ, ("intensity", "f4", 16), ("t", "u4", 20), ("ring", "u2", 26)]),
    "Velodyne": (22, [*XYZ, ("intensity", "f4", 12), ("ring", "u2", 16), ("time", "f4", 18)]),
    "mixed": (17, [("z", "f8", 1), ("ring", "u2", 9), ("y", "i2", 11), ("x", "f4", 13)]),
}


def cloud(points, layout="RealSense", order="<", row_padding=0, **changes):
    step, fields = LAYOUTS[layout]
    names, codes, offsets = zip(*fields, strict=True)
    formats = [order + code for code in codes]
    dtype = np.dtype({"names": names, "formats": formats, "offsets": offsets, "itemsize": step})
    rows = np.zeros(points.shape[:2], dtype)
    for index, axis in enumerate("xyz"):
        rows[axis] = points[..., index]
    content = {
        "header": HEADER,
        "height": rows.shape[0],
        "width": rows.shape[1],
        "fields": [
            PointField(name=n, offset=o, datatype=DATATYPES[c], count=1) for n, c, o in fields
        ],
        "is_bigendian": order == ">",
        "point_step": step,
        "row_step": rows.shape[1] * step + row_padding,
        "data": b"".join(row.tobytes() + bytes(row_padding) for row in rows),
    }
    return serialize_message(PointCloud2(**content | changes))


def image(values, encoding, row_padding=0):
    return serialize_message(
        Image(
            header=HEADER,
            height=values.shape[0],
            width=values.shape[1],
            encoding=encoding,
            is_bigendian=int(values.dtype.byteorder == ">"),
            step=values[0].nbytes + row_padding,
            data=b"".join(row.tobytes() + bytes(row_padding) for row in values),
        )
    )


def info(**changes):
    content = {"header": HEADER, "width": 3, "height": 2, "d": [0.0] * 5}
    content["p"] = [2.0, 0.0, 1.0, 0.0, 0.0, 4.0, 0.5, 0.0, 0.0, 0.0, 1.0, 0.0]
    return serialize_message(CameraInfo(**content | changes))


def scan(ranges, **changes):
    content = {"angle_min": -np.pi / 2, "angle_increment": np.pi / 2, "range_min": 0.25}
    content |= {"range_max": 8.0, "ranges": ranges, "intensities": [1.0] * len(ranges)}
    return serialize_message(LaserScan(header=HEADER, **content | changes))


POINTS = np.arange(36.0).reshape(3, 4, 3) - 9
CAMERA = sensors.intrinsics_of(info())


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("order", "<>")
def test_any_layout_of_a_cloud_is_read(layout, order):
    data = cloud(POINTS, layout, order, row_padding=5)
    assert sensors.header_of(data)[:2] == (5_000_000_007, "eye")
    assert np.array_equal(sensors.cloud_points(data), POINTS)
    listed = cloud(POINTS.reshape(1, -1, 3), layout, order, row_step=0)
    assert np.array_equal(sensors.cloud_points(listed), POINTS.reshape(-1, 3))


@pytest.mark.parametrize("row_step", [0, 12 * 20])
def test_an_organised_cloud_of_the_right_size_is_read_whatever_its_row_step(row_step):
    assert np.array_equal(sensors.cloud_points(cloud(POINTS, row_step=row_step)), POINTS)


@pytest.mark.parametrize(
    ("model", "d"),
    [
        ("plumb_bob", [-0.28, 0.07, 0.001, -0.002, 0.0]),
        ("rational_polynomial", [5.2, 3.4, 1e-4, -5e-5, 0.17, 5.5, 5.1, 0.93]),
        ("equidistant", [-0.01, 0.04, -0.04, 0.007]),
    ],
)
def test_opencv_projects_a_raw_images_points_back_onto_their_pixels(model, d):
    cv2 = pytest.importorskip("cv2")
    k = np.array([[63.0, 0, 40.5], [0, 63.2, 35.1], [0, 0, 1]])
    data = info(width=80, height=72, k=k.ravel(), d=d, distortion_model=model)
    camera = sensors.intrinsics_of(data, rectified=False)
    points = sensors.depth_points(image(np.full((72, 80), 1500, "u2"), "16UC1"), camera)
    project = cv2.fisheye.projectPoints if model == "equidistant" else cv2.projectPoints
    zero = np.zeros(3)
    pixels = project(points.reshape(1, -1, 3).astype(float), zero, zero, k, np.array(d))[0]
    assert np.allclose(pixels.reshape(72, 80, 2), np.mgrid[:80, :72].T, atol=0.06)
    assert not sensors.intrinsics_of(data).distortion


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize(("encoding", "code", "unit"), [("16UC1", "u2", 1000), ("32FC1", "f4", 1)])
def test_depths_are_along_the_optical_axis(order, encoding, code, unit):
    depths = (np.array([[2, 0, 1], [4, 1, 2]]) * unit).astype(order + code)
    expected = [
        [[-1, -0.25, 2], [0, 0, 0], [0.5, -0.125, 1]],
        [[-2, 0.5, 4], [0, 0.125, 1], [1, 0.25, 2]],
    ]
    assert np.allclose(sensors.depth_points(image(depths, encoding, 3), CAMERA), expected)


def test_binning_and_a_region_of_interest_are_applied():
    roi = RegionOfInterest(x_offset=100, y_offset=40, width=200, height=100)
    k = [500.0, 0.0, 320.0, 0.0, 400.0, 240.0, 0.0, 0.0, 1.0]
    data = info(width=640, height=480, k=k, p=[0.0] * 12, binning_x=2, binning_y=4, roi=roi)
    assert sensors.intrinsics_of(data)[1:5] == (100, 25, (250, 100), (110, 50))


def test_a_scan_follows_rep_117():
    points = sensors.scan_points(scan([1.0, 2.0, -np.inf, np.inf, np.nan, 9.0, 0.0]))
    assert np.allclose(points[:3], [(0, -1, 0), (2, 0, 0), (0, 0.25, 0)], atol=1e-6)
    assert np.isnan(points[3:]).all()


def test_saturated_and_too_close_readings_are_no_valid_returns():
    assert not read_depth(image(np.full((2, 3), 65535, "u2"), "16UC1")).any()
    assert np.isnan(sensors.scan_points(scan([-np.inf] * 3))).all()
    points = read_depth(image(np.array([[-np.inf] * 3, [1] * 3], "f4"), "32FC1"))
    with pytest.raises(VertexRayError, match="too close"):
        Sensor(Scene(), "camera").update(points, np.eye(4), 0)


def read_raw_camera(data):
    return sensors.intrinsics_of(data, rectified=False)


def read_depth(data):
    return sensors.depth_points(data, CAMERA)


@pytest.mark.parametrize(
    ("read", "data", "words"),
    [
        (sensors.cloud_points, cloud(POINTS, fields=[]), "no field x"),
        (sensors.cloud_points, cloud(POINTS, height=2), "do not make 2 rows"),
        (sensors.cloud_points, cloud(POINTS, point_step=8), "does not fit"),
        (sensors.cloud_points, cloud(POINTS, width=1 << 30), "over the limit"),
        (read_depth, image(np.ones((2, 3), "u1"), "mono8"), "send 16UC1 or 32FC1"),
        (read_depth, image(np.ones((2, 3), "u2"), "32FC1"), "do not make 2 rows"),
        (sensors.intrinsics_of, info(p=[0.0] * 12), "calibrate"),
        (read_raw_camera, info(k=[1.0] * 9, d=[0.1], distortion_model="fov"), "rectified image"),
        (sensors.scan_points, scan([1.0, 1.0], angle_increment=0.0), "angle_increment"),
        (sensors.scan_points, scan([1.0], range_max=0.0), "range_max"),
        (sensors.scan_points, scan([1.0, -np.inf], range_min=0.0), "too close"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unusable_message_is_named(read, data, words):
    with pytest.raises(VertexRayError, match=words):
        read(data)


def test_a_damaged_message_gives_points_or_our_error():
    random, errors = np.random.default_rng(0), 0
    for read, data in 300 * [
        (sensors.cloud_points, cloud(POINTS)),
        (read_depth, image(np.ones((2, 3), "f4"), "32FC1")),
        (sensors.scan_points, scan([1.0] * 9)),
    ]:
        try:
            assert read(mutated(data, random)).shape[-1] == 3
        except VertexRayError:
            errors += 1
    assert errors > 300


@pytest.mark.parametrize("frame", ["a", "ab", "abc", "abcd", "abcde"])
def test_rclpy_reads_the_tests_own_messages(frame):
    read = deserialize_message
    assert read(sensor_messages.cloud_message(POINTS, frame, 1), PointCloud2).width == 12
    assert read(sensor_messages.depth_message(np.ones((2, 3)), frame, 1), Image).step == 6
    assert read(sensor_messages.camera_info_message(3, 2, 7.0, frame), CameraInfo).p[5] == 7
    assert list(read(sensor_messages.scan_message([1, 2], frame, 1), LaserScan).ranges) == [1, 2]
