"""The main job, end to end: a real robot, over TF, with Coal's answers."""

from functools import partial

import numpy as np
import pytest

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Bool, Float64, String
from support import BOX_STL, at
from support.markers import Screen, points_of
from visualization_msgs.msg import MarkerArray

from tools.monitor_rig import joint_frames
from tools.rig import LATCHED, nanoseconds_of, values_of
from vertex_ray_collision import Mesh, distance
from vertex_ray_collision.display.clouds import HIT_POINT

try:
    from benchmarks.pair_accuracy import coal_distance as true_distance
except ImportError:  # Coal needs NumPy 2. Elsewhere the node is held to the library.

    def true_distance(*placed):
        return distance(*placed).distance


SPECK = Mesh.box(1e-5)


def colliding(status):
    return {values_of(it)["body_a"] for it in status.status[1:] if it.message == "collision"}


def hits_of(cloud):
    """The points, the bodies that cast their rays, and those that were struck."""
    hits = np.frombuffer(cloud.data, HIT_POINT)
    points = np.column_stack([hits["x"], hits["y"], hits["z"]])
    return points, hits["body_a"].astype(int), hits["body_b"].astype(int)


def are_among(some, points):
    return np.abs(some[:, None] - points).max(axis=2).min(axis=1).max() < 1e-6


def test_panda_and_an_stl_obstacle(rig, robots):
    robot, crate = robots.load("Panda"), Mesh.load(BOX_STL)
    crate_pose = at(0.4, 0, 0.5, (0.3, 0, 0))
    description = rig.node.create_publisher(String, "robot_description", LATCHED)
    description.publish(String(data=robots.URDFS["Panda"].read_text()))
    obstacles = {"crate": {"mesh": str(BOX_STL), "rpy": [0.3, 0.0, 0.0]}}
    node = rig.start(
        {"package_paths": [str(robots.SHARE)], "obstacles": obstacles, "self_collision": False}
        | {"clearance_limit": 2, "marker_triangles": 1000, "marker_rays": 300, "marker_rate": 5}
    )
    names = [*robot.elements, "crate"]
    flags = {
        name: rig.watch(Bool, f"{node.name}/bodies/{name}/in_collision", LATCHED) for name in names
    }
    clouds = rig.watch(PointCloud2, f"{node.name}/hit_points")
    clearances = rig.watch(Float64, f"{node.name}/clearance")
    screen = Screen(rig.watch(MarkerArray, f"{node.name}/markers"))

    def all_topics_show(state, touching, clearance, since):
        """Each topic follows a move at its own pace."""
        if not (all(flags.values()) and clearances and clouds and screen["rays"]):
            return False
        status, (points, casting, struck) = node.statuses[-1], hits_of(clouds[-1])
        flagged = {name for name in names if flags[name][-1].data}
        return (
            min(nanoseconds_of(it.header.stamp) for it in (status, clouds[-1])) > since
            and (status.status[0].message, colliding(status)) == (state, touching)
            and node.flags[-1].data == bool(touching)
            and flagged == touching | ({"crate"} if touching else set())
            and clearances[-1].data == pytest.approx(clearance, abs=1e-5)
            and {names[i] for i in (*casting, *struck)} - {"crate"} == touching
            and len(screen["hit_rays"]) == len(screen["hit_points"]) == bool(touching)
            and all(are_among(points_of(marker), points) for marker in screen["hit_points"])
        )

    states = []
    for turn, lift in [(1.5, 0), (0, 0), (0.1, 0.6), (0, -1.3), (-0.2, 0.2)]:
        q = [turn, lift, 0, -1.9, 0, 1.9, 0.8, 0.02]
        links = robot.link_poses(q)
        parts = {
            n: [(e.mesh, links[n] @ e.body_from_mesh) for e in own]
            for n, own in robot.elements.items()
        }
        gaps = {
            n: min(true_distance(*part, crate, crate_pose) for part in own)
            for n, own in parts.items()
        }
        parts["crate"] = [(crate, crate_pose)]
        touching = {name for name, gap in gaps.items() if gap == 0}
        states.append("collision" if touching else "clear")

        rig.frames = joint_frames(robot, q) | {"crate": (robot.root, at(0.4, 0, 0.5))}
        rig.until(partial(all_topics_show, states[-1], touching, min(gaps.values()), rig.now()))
        assert node.statuses[-1].header.frame_id == clouds[-1].header.frame_id == robot.root
        points, _, struck = hits_of(clouds[-1])
        for point, body in zip(points, struck, strict=True):
            assert min(true_distance(*it, SPECK, at(*point)) for it in parts[names[body]]) < 1e-5
        for marker in screen["hit_points"]:
            np.testing.assert_array_equal(points_of(screen["hit_rays"][0])[1::2], points_of(marker))
    assert states.count("clear") == 2
