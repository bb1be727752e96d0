"""What the guard costs in the node, and the rate that it holds over DDS.

A Panda's hand is sent into a table and from side to side, so that it slides. Commands and joint
states come at the guard's rate, and TF at 33 Hz. The peer is relay_node, under the same messages.
"""

import argparse
import sys
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from tools.guard_rig import GuardRig
from tools.monitor_rig import root_frames
from tools.rig import NODE, Rig, values_of

from . import robots
from .reporting import publish

RELAY = [sys.executable, "-m", "benchmarks.relay_node"]
RATES = 250.0, 1000.0
START = np.array([0, 0.45, 0, -2.2, 0, 2.65, 0.785, 0.02])  # the hand is just over the table
LEAD_IN = 0.7  # seconds


class Load(NamedTuple):
    """The share of a core, and the seconds between outputs."""

    core: float
    gaps: np.ndarray


def target(time: float) -> np.ndarray:
    return START + np.array([0.4 * np.sin(2 * time), 0.3, 0, 0, 0, 0, 0, 0])


def parameters_for(robot: Any, rate: float) -> dict[str, Any]:
    table = {"box": [1.6, 1.6, 0.05], "xyz": [0.0, 0.0, -0.055], "frame": robot.root}
    return {
        "robot_description": str(robots.URDFS["Panda"]),
        "robot_description_semantic": str(robots.srdf("Panda")),
        "package_paths": [str(robots.SHARE)],
        "obstacles": {"table": table},
        "guard": {"joints": robot.joint_names, "max_acceleration": 15.0, "rate": rate},
    }


def measure(program: Sequence[str], rate: float, seconds: float) -> Load:
    robot = robots.load_quietly(robots.URDFS["Panda"], robots.srdf("Panda"))
    parameters, frames = parameters_for(robot, rate), partial(root_frames, robot)
    with Rig() as rig:
        node = GuardRig(rig, parameters, START, frames, program, period=1 / rate)
        if program is not RELAY:
            node.ready()
        node.command = target
        rig.until(lambda: node.outputs)
        rig.wait(LEAD_IN)
        first, heard, (busy, _) = len(node.outputs), len(node.statuses), node.process.usage()
        node.run_bare(seconds)
        busy, last = node.process.usage()[0] - busy, len(node.outputs)
        rig.wait(0.2)  # for the statuses
    reasons = [values_of(status.status[0])["reason"] for status in node.statuses[heard:]]
    others = [reason for reason in reasons if "is near table" not in reason]
    if len(others) > len(reasons) / 4:
        sys.exit(f"the arm did not slide: {set(others)}")
    return Load(busy / seconds, np.diff([time for time, _ in node.outputs[first:last]]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=4)
    parser.add_argument("--rates", type=float, nargs="+", default=RATES)
    options, rows = parser.parse_args(), []
    for rate in options.rates:
        own, peer = (measure(program, rate, options.seconds) for program in (NODE, RELAY))
        held, gap = 1 / own.gaps.mean(), 1000 * np.percentile(own.gaps, 99)
        shares = f"{own.core:.0%}", f"{own.core / peer.core:.1f}"
        rows.append([f"{rate:,.0f}", f"{held:,.0f}", f"{gap:.1f}", *shares])
    header = ["Rate, Hz", "Held", "99% of gaps, ms", "Share of a core", "Times a bare relay"]
    publish("guard_rate", header, rows)


if __name__ == "__main__":
    main()
