"""The booleans while a large object arrives, and while validity requests come without a pause.

A Panda stands over a table, with `planning_scene: own` and 100 checks a second. One Python client
asks for random states, each after the last answer.
"""

import argparse
import time
from collections.abc import Callable

import numpy as np
from moveit_msgs.msg import CollisionObject
from moveit_msgs.srv import GetStateValidity
from rclpy.serialization import serialize_message

from tools.monitor_rig import joint_frames
from tools.moveit_messages import build, mesh, solid, validity_request
from tools.rig import Rig
from tools.shapes import ring
from vertex_ray_collision import Robot
from vertex_ray_collision.settings.params_file import NODE_NAME

from . import robots
from .node_traffic import watch_flags
from .reporting import publish

_READY = [0.0, -0.785, 0.0, -2.356, 0.0, 1.571, 0.785, 0.02]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=4)
    seconds, urdf = parser.parse_args().seconds, robots.URDFS["Panda"]
    srdf = robots.srdf("Panda")
    robot = Robot.load(urdf, srdf, [robots.SHARE])
    hoop = mesh("hoop", ring(0.7, 0.05, 250, 100), (0, 0, 0.4), robot.root)
    large = serialize_message(build(CollisionObject, hoop))
    requests = [
        validity_request(dict(zip(robot.joint_names, q, strict=True)))
        for q in robot.random_configurations(500, seed=0).tolist()
    ]
    rows = []
    with Rig() as rig:
        rig.frames = joint_frames(robot, _READY)
        files = {"robot_description": str(urdf), "robot_description_semantic": str(srdf)}
        paths = [str(robots.SHARE)]
        rig.launch({**files, "package_paths": paths, "rate": 100, "planning_scene": "own"})
        flags = watch_flags(rig)

        def measure(label: str, work: Callable[[], str]) -> None:
            first = len(flags) - 1
            outcome = work()
            gaps = np.diff([when for when, _ in flags[first:]])
            rows.append([label, f"{1e3 * gaps.max():.0f}", outcome])

        def send_object() -> str:
            start = time.perf_counter()
            objects.publish(large)
            rig.until(lambda: flags[-1][1])
            rig.until(lambda: not flags[-1][1])
            return f"checked after {1e3 * (time.perf_counter() - start):.0f} ms"

        def ask() -> str:
            start, answers = time.perf_counter(), []
            while time.perf_counter() - start < seconds:
                future = client.call_async(requests[len(answers) % len(requests)])
                rig.until(future.done)
                answers.append(future.result().valid)
            return f"{len(answers) / seconds:.0f} answers a second, {np.mean(answers):.0%} valid"

        objects = rig.publisher(CollisionObject, "collision_object")
        objects.publish(
            build(CollisionObject, solid("table", [2, 2, 0.1], (0, 0, -0.06), robot.root))
        )
        client = rig.node.create_client(GetStateValidity, f"{NODE_NAME}/check_state_validity")
        rig.until(lambda: client.service_is_ready() and flags and not flags[-1][1])
        rig.wait(0.5)
        measure("a 50,000-triangle object arrives", send_object)
        measure("validity requests come", ask)
    publish("moveit_load", ["While", "Longest gap between booleans, ms", "Result"], rows)


if __name__ == "__main__":
    main()
