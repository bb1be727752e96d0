"""The rate that the node's guard holds over DDS, on a Panda under hostile commands."""

import argparse
from collections import Counter
from functools import partial

import numpy as np

from tools.guard_rig import GuardRig
from tools.monitor_rig import root_frames
from tools.rig import Rig, values_of
from vertex_ray_collision import Mesh
from vertex_ray_collision.geometry.poses import from_rpy

from . import robots
from .guard_cell import Cell, hostile
from .reporting import table

RATE = 100.0
BOXES = {  # size and place
    "table": ([1.6, 1.6, 0.05], [0.0, 0.0, -0.055]),
    "shelf": ([0.3, 0.8, 0.001], [0.6, 0.0, 0.3]),
    "wall": ([1.6, 0.001, 1.2], [0.0, 0.5, 0.6]),
    "wire": ([0.001, 0.001, 1.2], [0.3, -0.4, 0.6]),
}
START = np.array([0, -0.6, 0, -2.0, 0, 1.6, 0.785, 0.02])


def measure(output: str, seconds: float) -> list[str]:
    cell = Cell("Panda", {name: (Mesh.box(s), from_rpy(xyz)) for name, (s, xyz) in BOXES.items()})
    robot, urdf, scene = cell.robot, cell.arm.urdf, cell.scene
    commands = hostile(cell.scene.snapshot(), cell.fastest, np.random.default_rng(0), 0.01)
    guard = {"joints": robot.joint_names, "max_acceleration": 15.0, "rate": RATE}
    parameters = {
        "robot_description": str(urdf),
        "robot_description_semantic": str(robots.srdf("Panda")),
        "package_paths": [str(robots.SHARE)],
        "obstacles": {
            name: {"box": size, "xyz": xyz, "frame": robot.root}
            for name, (size, xyz) in BOXES.items()
        },
        "guard": {**guard, "input": "velocity", "output": output},
    }

    with Rig() as rig:
        node = GuardRig(rig, parameters, START, partial(root_frames, robot)).ready()
        first, heard, (busy, _) = len(node.outputs), len(node.statuses), node.process.usage()
        for _, want in zip(range(round(seconds * 100)), commands, strict=False):
            node.command = want(node.robot.q)
            rig.wait(0.01)
        busy = node.process.usage()[0] - busy
    times = np.array([time for time, _ in node.outputs[first:]])
    gaps = np.percentile(np.diff(times), [50, 99, 100]) * 1000
    summaries = [status.status[0] for status in node.statuses[heard:]]
    faults = Counter(values_of(it)["reason"] for it in summaries if it.level == b"\2")
    near = [scene.snapshot().distances(q, 0.1, count=1).distances for q in node.qs]
    return [
        output,
        f"{(len(times) - 1) / np.ptp(times):.1f}",
        " / ".join(f"{gap:.1f}" for gap in gaps),
        f"{busy / np.ptp(times):.0%}",
        f"{1000 * np.concatenate(near).min():.1f}",
        "; ".join(faults) or "none",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=6)
    seconds = parser.parse_args().seconds
    header = ["Output", "Hz", "Gap, ms: median / 99th / most", "Share of a core", "Nearest, mm"]
    print(
        table(
            [*header, "Faults"],
            [measure(kind, seconds) for kind in ("position", "velocity", "trajectory")],
        )
    )


if __name__ == "__main__":
    main()
