import numpy as np
import pytest

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

from rclpy.serialization import deserialize_message
from sensor_msgs.msg import Image, PointCloud2

from tools.sensor_messages import cloud_message, depth_message
from vertex_ray_collision.ros import inbox
from vertex_ray_collision.ros.topics import queue


def test_frames_that_raw_takes_miss_are_taken_decoded(rig, monkeypatch):
    """As on Lyrical's Fast DDS."""
    monkeypatch.setattr(inbox, "_WITH_BUFFERS", (Image, PointCloud2))
    monkeypatch.setattr(inbox.Inbox, "_take_raw", lambda *_: None)
    values = np.random.default_rng(0).uniform(0, 5, (48, 63))
    for kind, encode in ((Image, depth_message), (PointCloud2, cloud_message)):
        sent, topic = encode(values, "eye", rig.now()), kind.__name__
        frames = inbox.Inbox(rig.node, kind, topic, queue(2))
        rig.publisher(kind, topic).publish(sent)
        (taken,) = rig.until(frames.take)
        assert deserialize_message(taken.data, kind) == deserialize_message(sent, kind)
        assert frames.take() == []
