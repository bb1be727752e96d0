"""A lidar and a depth camera, through the real node."""

import numpy as np
import pytest

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import CameraInfo, Image, PointCloud2
from support import HERE, SLIDER

from tools import sensor_messages
from tools.rig import LATCHED


def test_the_node_checks_best_effort_and_reliable_sensors(rig):
    rig.frames = {"cube": ("rail", HERE)}
    sensors = {"lidar": {"topic": "points"}, "camera": {"topic": "camera/depth", "type": "depth"}}
    camera_info = rig.node.create_publisher(CameraInfo, "camera/camera_info", LATCHED)
    camera_info.publish(sensor_messages.camera_info_message(640, 480, 5000.0, "rail"))
    node = rig.start({"robot_description": SLIDER, "sensors": sensors})
    node.reaches("unknown", "no frame has come on points")

    lidar = rig.publisher(PointCloud2, "points", qos_profile_sensor_data)
    camera = rig.publisher(Image, "camera/depth", 5)
    seen = {"points": [[1.0, 0, 0]], "depths": np.full((480, 640), 2.0)}

    def send():
        lidar.publish(sensor_messages.cloud_message(seen["points"], "rail", rig.now()))
        camera.publish(sensor_messages.depth_message(seen["depths"], "rail", rig.now()))

    timer = rig.node.create_timer(0.1, send)
    node.reaches("clear")
    clouds = rig.watch(PointCloud2, f"{node.name}/sensors/lidar/points")
    rig.until(lambda: clouds)
    assert clouds[-1].header.frame_id == "rail"
    assert np.allclose(np.frombuffer(clouds[-1].data, "<f4"), (1, 0, 0), atol=0.006)
    seen["depths"][200:280, 300:340] = 0.035
    node.reaches("collision", "camera")
    seen["depths"][:] = 2.0
    node.reaches("clear")
    timer.cancel()
    node.reaches("unknown", "fallen silent")
