"""How fast a bag replays, and in how much memory: a Panda among six obstacles, TF at 100 Hz.

The times include the command's start-up. Closest approaches are measured on a second core.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import yaml

from tools import recording
from tools.monitor_rig import frames_message, joint_frames, string_message
from vertex_ray_collision.geometry.poses import IDENTITY

from . import robots, workload
from .cell_files import cell_parameters
from .reporting import publish

RATE = 100
# The command, which then prints its own peak memory. A child's rusage includes its parent's peak.
_COMMAND = """
import re, sys
from vertex_ray_collision.cli.main import main
status = main(sys.argv[1:])
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1], file=sys.stderr)
sys.exit(status)
"""


def write_parameters(work: workload.Workload, folder: Path) -> Path:
    parameters = {"rate": RATE} | cell_parameters(work, folder)
    (folder / "cell.yaml").write_text(yaml.safe_dump({"/**": {"ros__parameters": parameters}}))
    return folder / "cell.yaml"


def transforms(work: workload.Workload, seconds: float) -> list[bytes]:
    """Every joint swings at a period of its own, so no pose repeats and some collide."""
    robot = work.robot
    lower, upper = robot.kinematics.limits.T
    times = np.arange(round(seconds * RATE) + 1) / RATE
    periods = np.random.default_rng(0).uniform(6, 14, len(lower))
    qs = (lower + upper) / 2 + 0.3 * (upper - lower) * np.sin(2 * np.pi * times[:, None] / periods)
    moving = [joint.child for joint in robot.description.joints if joint.type != "fixed"]
    messages = []
    for moment, q in zip(times.tolist(), qs, strict=True):
        frames = joint_frames(robot, q)
        messages.append(
            frames_message({name: frames[name] for name in moving}, recording.stamp_at(moment))
        )
    return messages


def write_bag(path: Path, storage: str, work: workload.Workload, messages: list[bytes]) -> None:
    frames, joints = joint_frames(work.robot, work.qs[0]), work.robot.description.joints
    fixed = {joint.child: frames[joint.child] for joint in joints if joint.type == "fixed"}
    fixed[work.robot.root] = "world", IDENTITY
    with recording.Recording(path, storage) as bag:
        bag.write("/robot_description", 0, string_message(robots.URDFS["Panda"].read_text()))
        bag.write("/tf_static", 0, frames_message(fixed, recording.START))
        for number, message in enumerate(messages):
            bag.write("/tf", number / RATE, message)


def replay(bag: Path, *options: str) -> list[str]:
    """Run the command in a process of its own, and count its start-up too."""
    began = time.perf_counter()
    command = [sys.executable, "-c", _COMMAND, "replay", str(bag), "--json", *options]
    done = subprocess.run(command, capture_output=True, text=True)
    seconds = time.perf_counter() - began
    assert done.returncode in (0, 1), done.stderr
    found = json.loads(done.stdout)
    assert found["unknown_duration"] == 0, found["events"]
    return [f"{found['duration'] / seconds:.1f}", f"{int(done.stderr.split()[-1]) / 1024:.0f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=10, help="of the bag")
    minutes = parser.parse_args().minutes
    work = workload.make("Panda", 1)
    messages = transforms(work, 60 * minutes)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        given = "--params", str(write_parameters(work, folder))
        rows = []
        for storage in ("mcap", "sqlite3"):
            write_bag(folder / storage, storage, work, messages)
            rows.append([storage, *replay(folder / storage, *given)])
        plot = "--plot", str(folder / "plot.png")
        rows.append(["mcap, `--plot`", *replay(folder / "mcap", *given, *plot)])
    publish("replay", [f"{minutes:g}-minute bag", "Times real time", "Peak MiB"], rows)


if __name__ == "__main__":
    main()
