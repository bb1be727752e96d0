"""Taking messages from a subscription without an executor."""

import numpy as np
import pytest

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

from rclpy.serialization import deserialize_message
from sensor_msgs.msg import Image, PointCloud2
from std_msgs.msg import Int32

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


def test_an_inbox_that_is_left_alone_keeps_only_the_newest_under_any_executor(rig):
    """The EventsExecutor takes messages whatever their callback group."""
    events = pytest.importorskip("rclpy.experimental")
    node, heard = rig.other_node("embedded"), []
    numbers = inbox.Inbox(node, Int32, "numbers", queue(2))
    node.create_subscription(Int32, "numbers", heard.append, queue(10))
    publisher = node.create_publisher(Int32, "numbers", queue(10))
    executor = events.EventsExecutor(context=node.context)
    executor.add_node(node)
    try:
        rig.until(lambda: publisher.get_subscription_count() == 2)
        for number in range(6):
            publisher.publish(Int32(data=number))
            rig.until(lambda last=number: executor.spin_once(0.01) or len(heard) > last)
        for _ in range(6):
            executor.spin_once(0.01)
        assert [deserialize_message(it.data, Int32).data for it in numbers.take()] == [4, 5]
    finally:
        executor.shutdown()
        node.destroy_node()
