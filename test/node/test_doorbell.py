"""What ends the ticker's pause."""

from concurrent.futures import Future

import pytest

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

from sensor_msgs.msg import PointCloud2

from tools.rig import PATIENCE
from tools.sensor_messages import cloud_message
from vertex_ray_collision.ros.doorbell import Doorbell
from vertex_ray_collision.ros.inbox import Inbox
from vertex_ray_collision.ros.threads import Loader
from vertex_ray_collision.ros.topics import queue


def test_a_frame_or_a_finished_job_ends_the_wait(rig):
    inbox, doorbell = Inbox(rig.node, PointCloud2, "points", queue(2)), Doorbell(rig.node, 1)
    publisher = rig.publisher(PointCloud2, "points")
    assert not doorbell.wait([inbox], 0.001)

    publisher.publish(cloud_message([[0, 0, 1]], "eye", 1))
    assert doorbell.wait([inbox], PATIENCE)
    assert not doorbell.was_rung
    assert len(inbox.take()) == 1

    with Loader(1) as loader:
        loader.on_done, work = doorbell.ring, Future()
        job = loader.submit(work.result)
        work.set_result("cloud")
        assert doorbell.wait([inbox], PATIENCE)
        assert doorbell.was_rung
        assert job.result(0) == "cloud"

    inbox.close()
    assert not doorbell.wait([inbox], 0.001)
