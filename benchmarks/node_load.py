"""The node's cost and delay: Talos, TF at 500 Hz, checks at 100 Hz.

All joints sway all the time, among the speed benchmark's obstacles. In contact, 13 pairs overlap.
The share of a core is that of the whole process, with the middleware's threads. The delay runs from
publishing the first transforms that collide to receiving true, and includes the wait for a tick.
"""

import argparse
import itertools
import time
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.serialization import serialize_message
from std_msgs.msg import Bool
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from tools.monitor_rig import frames_message, joint_frames
from tools.rig import LATCHED, Rig
from vertex_ray_collision.geometry.poses import IDENTITY
from vertex_ray_collision.ros.topics import OUTPUTS
from vertex_ray_collision.settings.params_file import NODE_NAME

from . import robots, workload
from .cell_files import cell_parameters
from .node_traffic import CHECK_RATE, MARK, TF_RATE, deserialising_share, restamped, watch_flags
from .reporting import publish

CLEAR, IN_CONTACT, IN_AND_OUT = "clear", "in contact", "touching 10 times a second"
# Radians, in each joint. The period is no multiple of a tick's, so delays of all lengths occur.
_SWAY = 0.005 * np.sin(np.linspace(0, 2 * np.pi, 51, endpoint=False))[:, None]
_SETTLING = 1.5  # seconds; after start-up, and for new subscribers to get everything


class TfLoop(NamedTuple):
    """TF messages that are sent round and round, and whether the robot collides in each."""

    messages: list[bytes]
    colliding: list[bool]


class Cost(NamedTuple):
    """What the node took and gave during one loop."""

    share: float  # of a core
    checks: float  # a second
    delays: list[float]  # seconds from a collision on TF to the boolean


class Talos:
    """Among the speed benchmark's obstacles, with all its joints swaying."""

    def __init__(self) -> None:
        self._work = work = workload.make("Talos", 200)
        self.robot, self._scene = work.robot, work.scene()
        collides = self._scene.check_configurations
        self.clear = next(q for q in work.qs if not collides(q + _SWAY).any())
        in_contact = [q for q in work.qs if collides(q + _SWAY).all()]
        # The way between two ticks counts as a collision wherever a pair comes within 0.1 mm.
        roomiest = work.qs[self._scene.clearances(work.qs, 0.001).argmax()]
        crossings = (self._crossing(roomiest, q) for q in in_contact)
        crossing = next(
            qs
            for qs in crossings
            if self._scene.clearances(qs[_SWAY[:, 0] < -0.001], 0.001).min() > 1.2e-4
        )
        self.loops = {
            CLEAR: self._loop(self.clear + _SWAY),
            IN_CONTACT: self._loop(in_contact[0] + _SWAY),
            IN_AND_OUT: self._loop(crossing),
        }

    def parameters(self, folder: Path) -> dict[str, Any]:
        own = {"rate": CHECK_RATE, "robot_description": str(robots.URDFS["Talos"])}
        return own | cell_parameters(self._work, folder)

    def _crossing(self, clear: np.ndarray, colliding: np.ndarray) -> np.ndarray:
        """Return a sway about the first touch on the way from one pose to the other."""
        way = np.linspace(clear, colliding, 2000)
        return way[self._scene.check_configurations(way).argmax()] + _SWAY * (way[-1] - way[0])

    def _loop(self, qs: np.ndarray) -> TfLoop:
        root = {self.robot.root: ("world", IDENTITY)}
        messages = [frames_message(root | joint_frames(self.robot, q), MARK) for q in qs]
        return TfLoop(messages, self._scene.check_configurations(qs).tolist())


def send(rig: Rig, loop: TfLoop, seconds: float) -> list[tuple[float, bool]]:
    """Send TF for about that long, in whole rounds. Return each message's time and state."""
    rounds = max(round(seconds * TF_RATE / len(loop.messages)), 1)
    start, sent = time.perf_counter(), []
    for message, colliding in [*zip(*loop, strict=True)] * rounds:
        sent.append((time.perf_counter(), colliding))
        rig.tf.publish(restamped(message, rig.now()))
        rig.wait(max(start + len(sent) / TF_RATE - time.perf_counter(), 1e-5))
    return sent


def measure(rig: Rig, node: Any, flags: list[Any], loop: TfLoop, seconds: float) -> Cost:
    send(rig, loop, _SETTLING)
    first, (used, _) = len(flags), node.usage()
    sent = send(rig, loop, seconds)
    elapsed, answers = sent[-1][0] - sent[0][0], flags[first:]
    share = (node.usage()[0] - used) / elapsed
    assert {flag for _, flag in answers} == set(loop.colliding), node.log
    touches = [when for (_, before), (when, now) in itertools.pairwise(sent) if now and not before]
    trues = [heard for heard, flag in answers if flag]
    delays = [next(heard for heard in trues if heard > when) - when for when in touches[:-1]]
    return Cost(share, len(answers) / elapsed, delays)


def subscribe_to_all(rig: Rig, talos: Talos) -> None:
    for topic, known in OUTPUTS.items():
        if "<name>" not in topic:
            name = topic.replace("~", NODE_NAME)
            rig.node.create_subscription(known.kind, name, lambda _: None, 10, raw=True)
    idle = rig.other_node("idle")
    for link in talos.robot.elements:
        idle.create_subscription(Bool, f"{NODE_NAME}/bodies/{link}/in_collision", print, LATCHED)


def long_trajectory(rig: Rig, talos: Talos, flags: list[Any]) -> str:
    """Return a sentence on how long 10,000 points take to answer, and on the booleans meanwhile."""
    wiggle = 0.002 * np.sin(np.arange(10_000) / 20)
    points = [JointTrajectoryPoint(positions=(talos.clear + step).tolist()) for step in wiggle]
    request = serialize_message(JointTrajectory(joint_names=talos.robot.joint_names, points=points))
    answers = rig.watch(DiagnosticArray, f"{NODE_NAME}/trajectory_status")
    requests = rig.publisher(JointTrajectory, f"{NODE_NAME}/check_trajectory")
    send(rig, talos.loops[CLEAR], 0.5)
    first, start = len(flags), time.perf_counter()
    requests.publish(request)
    while not answers:
        send(rig, talos.loops[CLEAR], 0)
    took, gaps = time.perf_counter() - start, np.diff([when for when, _ in flags[first - 1 :]])
    assert answers[0].status[0].message == "clear", answers[0]
    return (
        f"A trajectory of 10,000 points takes {took:.1f} s, with booleans at most "
        f"{1e3 * gaps.max():.0f} ms apart."
    )


def _timing(label: str, costs: dict[str, Cost]) -> list[str]:
    delays = "{:.1f} / {:.1f}".format(*1e3 * np.percentile(costs[IN_AND_OUT].delays, [50, 95]))
    return [label, f"{min(cost.checks for cost in costs.values()):.0f}", delays]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=4, help="for each figure")
    seconds, talos = parser.parse_args().seconds, Talos()
    baseline = deserialising_share(talos.loops[CLEAR].messages[0])
    alone, every = {}, {}
    for name, loop in talos.loops.items():
        with Rig() as rig:  # a node for each, since a leap would keep it watching for flips
            node, flags = rig.launch(talos.parameters(rig.folder)), watch_flags(rig)
            rig.until(flags.__len__)
            alone[name] = measure(rig, node, flags, loop, seconds)
            if name == CLEAR:
                trajectory = long_trajectory(rig, talos, flags)
            subscribe_to_all(rig, talos)
            every[name] = measure(rig, node, flags, loop, seconds)

    header = ["Share of a core", "The boolean alone", "Every topic", "Ratio"]
    shares = ((name, alone[name].share, every[name].share) for name in talos.loops)
    rows = [[name, f"{a:.0%}", f"{b:.0%}", f"{b / a:.2f}"] for name, a, b in shares]
    publish("node_load", header, rows, f"rclpy takes {baseline:.0%} to deserialise that TF.")
    header = ["Subscribed", "Checks a second", "Delay, ms: median / 95th"]
    rows = [_timing("the boolean", alone), _timing("every topic", every)]
    publish("node_delay", header, rows, trajectory)


if __name__ == "__main__":
    main()
