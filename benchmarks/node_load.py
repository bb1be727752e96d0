"""The node's cost and delay: Talos, TF at 500 Hz, checks at 100 Hz."""

import argparse
import time
from pathlib import Path
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.serialization import serialize_message
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Bool, Float64
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint
from visualization_msgs.msg import MarkerArray

from tools.monitor_rig import joint_frames
from tools.rig import LATCHED, Rig, transforms
from vertex_ray_collision.geometry.poses import IDENTITY
from vertex_ray_collision.settings.params_file import NODE_NAME

from . import robots, workload
from .cell_files import cell_parameters
from .node_traffic import CHECK_RATE, MARK, TF_RATE, deserialising_share, restamped, watch_flags
from .reporting import machine, table


class Talos:
    """Among the speed benchmark's obstacles, with its frames in a clear and a colliding pose."""

    def __init__(self) -> None:
        work = workload.make("Talos", 2000)
        self.robot, colliding = work.robot, work.scene().check_configurations(work.qs)
        self.poses = work.qs[~colliding][0], work.qs[colliding][0]
        self.messages = [self._message(q) for q in self.poses]
        self._work = work

    def parameters(self, folder: Path) -> dict[str, Any]:
        own = {"rate": CHECK_RATE, "robot_description": str(robots.URDFS["Talos"])}
        return own | cell_parameters(self._work, folder)

    def _message(self, q: np.ndarray) -> bytes:
        frames = joint_frames(self.robot, q)
        frames[self.robot.root] = "world", IDENTITY
        assert len(frames) == 60
        return serialize_message(transforms(frames, MARK))


def stream(
    rig: Rig, talos: Talos, flags: list[Any], seconds: float, flip: bool = True
) -> list[float]:
    """Sends TF, changing pose at random times. Returns the delays until the boolean followed."""
    random, start = np.random.default_rng(0), time.perf_counter()
    state, next_flip, flipped, delays = 0, start + 0.1, None, []
    for count in range(1, int(seconds * TF_RATE)):
        if flip and flipped is None and time.perf_counter() > next_flip:
            state, flipped = 1 - state, time.perf_counter()
        rig.tf.publish(restamped(talos.messages[state], rig.now()))
        rig.wait(max(start + count / TF_RATE - time.perf_counter(), 1e-5))
        if flipped and flags and flags[-1][1] == state and flags[-1][0] > flipped:
            delays.append(
                next(t for t, flag in flags[-9:] if flag == state and t > flipped) - flipped
            )
            flipped, next_flip = None, time.perf_counter() + random.uniform(0.02, 0.06)
    return delays


def long_trajectory(talos: Talos) -> bytes:
    wiggle = 0.002 * np.sin(np.arange(10_000) / 20)
    points = [JointTrajectoryPoint(positions=(talos.poses[0] + step).tolist()) for step in wiggle]
    return serialize_message(JointTrajectory(joint_names=talos.robot.joint_names, points=points))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=20)
    seconds, talos = parser.parse_args().seconds, Talos()
    rows, request = [], long_trajectory(talos)
    with Rig() as rig:
        node = rig.launch(talos.parameters(rig.folder))
        flags = watch_flags(rig)
        rig.until(lambda: flags)
        baseline = deserialising_share(talos.messages[0])

        def measure(label: str) -> None:
            stream(rig, talos, flags, 3)
            count, (used, _) = len(flags), node.usage()
            delays = 1e3 * np.percentile(stream(rig, talos, flags, seconds), [50, 99])
            share, memory = (node.usage()[0] - used) / seconds, node.usage()[1]
            rate = (len(flags) - count) / seconds
            rows.append(
                [
                    label,
                    f"{rate:.1f}",
                    f"{share:.0%}",
                    f"{share / baseline:.2f}",
                    "{:.1f} / {:.1f}".format(*delays),
                    f"{memory:.0f}",
                ]
            )

        measure("the boolean")

        answers = rig.watch(DiagnosticArray, f"{NODE_NAME}/trajectory_status")
        requests = rig.publisher(JointTrajectory, f"{NODE_NAME}/check_trajectory")
        stream(rig, talos, flags, 1, flip=False)
        count, start = len(flags), time.perf_counter()
        requests.publish(request)
        while not answers:
            stream(rig, talos, flags, 0.02, flip=False)
        took, gaps = time.perf_counter() - start, np.diff([t for t, _ in flags[count - 1 :]])

        topics = {
            "status": DiagnosticArray,
            "clearance": Float64,
            "markers": MarkerArray,
            "hit_points": PointCloud2,
        }
        for topic, kind in topics.items():
            rig.node.create_subscription(kind, f"{NODE_NAME}/{topic}", lambda _: None, 10, raw=True)
        rig.watch(DiagnosticArray, "diagnostics", raw=True)
        idle = rig.other_node("idle")
        for link in talos.robot.elements:
            idle.create_subscription(
                Bool, f"{NODE_NAME}/bodies/{link}/in_collision", print, LATCHED
            )
        measure("every topic")

    header = [
        "Subscribed",
        "Checks a second",
        "Share of a core",
        "Of rclpy's deserialising",
        "Delay, ms: median / 99th",
        "Resident MB",
    ]
    print(machine(), table(header, rows), sep="\n\n")
    print(f"\nDeserialising the stream in rclpy: {baseline:.0%} of a core.")
    print(
        f"A 10,000-point trajectory: {answers[0].status[0].message} after {took:.2f} s. Meanwhile "
        f"{1 / gaps.mean():.1f} booleans a second, at most {1e3 * gaps.max():.0f} ms apart."
    )


if __name__ == "__main__":
    main()
