"""The node's cost and delay: Talos, TF at 500 Hz, checks at 100 Hz."""

import argparse
import struct
import time
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.serialization import deserialize_message, serialize_message
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Bool, Float64
from tf2_msgs.msg import TFMessage
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint
from visualization_msgs.msg import MarkerArray

from tools.rig import LATCHED, Rig, transforms
from vertex_ray_collision.geometry.poses import IDENTITY, inverse
from vertex_ray_collision.wire.cdr import HEADER_SIZE

from . import robots, workload
from .timing import machine, table

TF_RATE, CHECK_RATE = 500, 100
_MARK = 0x12345678 * 10**9 + 0x1ABCDEF0  # a stamp that is easy to find and replace in a message
_NODE = "vertex_ray_collision"


def _stamp_bytes(nanoseconds: int) -> bytes:
    return struct.pack("<iI", *divmod(nanoseconds, 10**9))


class Talos:
    """Among the speed benchmark's obstacles, with its frames in a clear and a colliding pose."""

    def __init__(self) -> None:
        work = workload.make("Talos", 2000)
        self.robot, colliding = work.robot, work.scene().check_configurations(work.qs)
        self.poses = work.qs[~colliding][0], work.qs[colliding][0]
        self.messages = [self._message(q) for q in self.poses]
        self.obstacles, self.always = work.obstacles, work.always

    def parameters(self, folder: Any) -> dict[str, Any]:
        import trimesh

        obstacles = {}
        for o in self.obstacles:
            shape = trimesh.Trimesh(o.mesh.vertices, o.mesh.faces, process=False)
            shape.apply_transform(o.pose).export(folder / f"{o.name}.stl")
            obstacles[o.name] = {"mesh": str(folder / f"{o.name}.stl"), "frame": "world"}
        return {
            "rate": CHECK_RATE,
            "robot_description": str(robots.URDFS["Talos"]),
            "package_paths": [str(robots.SHARE)],
            "ignore_pairs": [" ".join(pair) for pair in self.always],
            "obstacles": obstacles,
        }

    def _message(self, q: np.ndarray) -> bytes:
        links, joints = self.robot.link_poses(q), self.robot.description.joints
        frames = {j.child: (j.parent, inverse(links[j.parent]) @ links[j.child]) for j in joints}
        frames[self.robot.root] = "world", IDENTITY
        assert len(frames) == 60
        return serialize_message(transforms(frames, _MARK))


def stream(
    rig: Rig, talos: Talos, flags: list[Any], seconds: float, flip: bool = True
) -> list[float]:
    """Sends TF, changing pose at random times. Returns the delays until the boolean followed."""
    random, start = np.random.default_rng(0), time.perf_counter()
    state, next_flip, flipped, delays = 0, start + 0.1, None, []
    for count in range(1, int(seconds * TF_RATE)):
        if flip and flipped is None and time.perf_counter() > next_flip:
            state, flipped = 1 - state, time.perf_counter()
        rig.tf.publish(talos.messages[state].replace(_stamp_bytes(_MARK), _stamp_bytes(rig.now())))
        rig.wait(max(start + count / TF_RATE - time.perf_counter(), 1e-5))
        if flipped and flags and flags[-1][1] == state and flags[-1][0] > flipped:
            delays.append(
                next(t for t, flag in flags[-9:] if flag == state and t > flipped) - flipped
            )
            flipped, next_flip = None, time.perf_counter() + random.uniform(0.02, 0.06)
    return delays


def deserialising_share(message: bytes) -> float:
    """The share of a core that rclpy needs just to turn the stream into Python objects."""
    start = time.process_time()
    for _ in range(TF_RATE):
        deserialize_message(message, TFMessage)
    return time.process_time() - start


def long_trajectory(talos: Talos) -> bytes:
    wiggle = 0.002 * np.sin(np.arange(10_000) / 20)
    points = [JointTrajectoryPoint(positions=(talos.poses[0] + step).tolist()) for step in wiggle]
    return serialize_message(JointTrajectory(joint_names=talos.robot.joint_names, points=points))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=20)
    seconds, talos = parser.parse_args().seconds, Talos()
    rows, flags, request = [], [], long_trajectory(talos)
    with Rig() as rig:
        node = rig.launch(talos.parameters(rig.folder))

        def note(message: bytes) -> None:
            flags.append((time.perf_counter(), message[HEADER_SIZE]))

        rig.node.create_subscription(Bool, f"{_NODE}/in_collision", note, 100, raw=True)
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

        answers = rig.watch(DiagnosticArray, f"{_NODE}/trajectory_status")
        requests = rig.publisher(JointTrajectory, f"{_NODE}/check_trajectory")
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
            rig.node.create_subscription(kind, f"{_NODE}/{topic}", lambda _: None, 10, raw=True)
        rig.watch(DiagnosticArray, "diagnostics", raw=True)
        idle = rig.other_node("idle")
        for link in talos.robot.elements:
            idle.create_subscription(Bool, f"{_NODE}/bodies/{link}/in_collision", print, LATCHED)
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
