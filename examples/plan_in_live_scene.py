"""Runs the collision node and OMPL in one process, and plans from where the robot stands.

    python plan_in_live_scene.py GOAL... --ros-args --params-file cell.yaml

The goal has one value for each joint. Needs `pip install ompl`.
"""

import sys
import time

import numpy as np
import rclpy
from ompl import util
from plan_with_ompl import plan
from rclpy.utilities import remove_ros_args

from vertex_ray_collision import Scene, VertexRayError
from vertex_ray_collision.ros.node import CollisionNode


def known_scene(node: CollisionNode, seconds: float = 30.0) -> Scene:
    """Spins the node until all its inputs are there and fresh."""
    deadline = time.monotonic() + seconds
    while True:
        rclpy.spin_once(node, timeout_sec=0.05)
        try:
            return node.scene()
        except VertexRayError:
            if time.monotonic() > deadline:
                raise


if __name__ == "__main__":
    util.setLogLevel(util.LOG_WARN)
    rclpy.init()
    goal = np.array(remove_ros_args()[1:], dtype=float)
    checker = CollisionNode(sys.argv)  # it goes on publishing while OMPL plans
    try:
        scene = known_scene(checker)
        waypoints = plan(scene, scene.joints, goal)
        # The world may have changed meanwhile, so the path is proved once more.
        motion = known_scene(checker).check_path(waypoints)
    finally:
        checker.sign_off()
        rclpy.shutdown()
    if motion.colliding:
        sys.exit(f"the scene has changed, and {motion.names} would collide")
    print(f"planned, {len(waypoints)} waypoints")
    np.savetxt("path.csv", waypoints, delimiter=",")
