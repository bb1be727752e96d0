"""Proved motions beside 32 samples of each, by us and by Coal, among shelves and in a cage.

Times are for one motion of 1 rad from a clear start, on one thread, with self-collision on. Coal
takes its fastest batch.
"""

import argparse
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from vertex_ray_collision import Mesh, Scene
from vertex_ray_collision.geometry.poses import from_rpy

from .peers import Pinocchio
from .reporting import publish
from .timing import race
from .workload import Obstacle, Workload, among, box

ARMS = ("Panda", "UR5")
SAMPLES = 32
_COAL_MOTIONS = 40  # Coal is timed on the first few only


def shelves() -> list[Obstacle]:
    """A table, and a bookcase that stands askew, with three cans on each board."""
    case = from_rpy((0.7, 0.3, 0), (0, 0, 0.4))
    around = [box("table", (2, 2, 0.04), from_rpy((0, 0, -0.04)))]
    for side in (-0.5, 0.5):
        around.append(box(f"side{side}", (0.4, 0.02, 1.1), case @ from_rpy((0, side, 0.55))))
    for height in (0.25, 0.6, 0.95):
        around.append(box(f"board{height}", (0.4, 1, 0.02), case @ from_rpy((0, 0, height))))
        for place in (-0.3, 0, 0.3):
            size, pose = (0.03, 0.14), case @ from_rpy((-0.1, place, height + 0.08))
            name = f"can{height},{place}"
            around.append(Obstacle(name, Mesh.cylinder(*size), pose, ("cylinder", size)))
    return around


def cage() -> list[Obstacle]:
    """A floor, a roof and twelve bars, all within the arm's reach."""
    around = [
        box("floor", (1.6, 1.6, 0.04), from_rpy((0, 0, -0.04))),
        box("roof", (1.6, 1.6, 0.02), from_rpy((0, 0, 1.05))),
    ]
    for i, angle in enumerate(np.linspace(0, 2 * np.pi, 12, endpoint=False)):
        pose = from_rpy((0.7 * np.cos(angle), 0.7 * np.sin(angle), 0.52), (0, 0, angle))
        around.append(box(f"bar{i}", (0.02, 0.02, 1.04), pose))
    return around


CELLS = {"shelves": shelves, "cage": cage}


def random_motions(scene: Scene, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Starts that are clear, and ends 1 rad away in joint space, in any way but the fingers'."""
    robot, random = scene.robot, np.random.default_rng(0)
    assert robot
    starts = robot.random_configurations(50 * count, seed=0)
    low, high = robot.joint_limits.T
    ways = random.normal(size=starts.shape) * (high - low > 1)
    ends = starts + ways / np.linalg.norm(ways, axis=1, keepdims=True)
    usable = ((low <= ends) & (ends <= high)).all(axis=1) & ~scene.check_configurations(starts)
    return starts[usable][:count], ends[usable][:count]


def samples_of(starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    fractions = np.linspace(0, 1, SAMPLES)[:, None]
    return (starts[:, None] + fractions * (ends - starts)[:, None]).reshape(-1, starts.shape[1])


def our_calls(scene: Scene, starts: np.ndarray, ends: np.ndarray) -> dict[str, Callable[[], Any]]:
    samples = samples_of(starts, ends)
    return {
        "proved": lambda: scene.check_motions(starts, ends, threads=1),
        "sampled": lambda: scene.check_configurations(samples, threads=1),
    }


def row(work: Workload, starts: np.ndarray, ends: np.ndarray, rounds: int) -> list[str]:
    ours = race(our_calls(work.scene(), starts, ends), len(starts), rounds)
    few = samples_of(starts[:_COAL_MOTIONS], ends[:_COAL_MOTIONS])
    peers = race(Pinocchio(replace(work, qs=few)).batched(), len(few) // SAMPLES, rounds)
    proved, sampled = ours["proved"]["median"], ours["sampled"]["median"]
    coal = min(times["median"] for times in peers.values())
    return [f"{proved:.0f}", f"{sampled / proved:.1f}", f"{coal / proved:.0f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=500)
    parser.add_argument("--rounds", type=int, default=5)
    options, lines = parser.parse_args(), []
    for name in ARMS:
        for cell, obstacles in CELLS.items():
            work = among(name, obstacles())
            starts, ends = random_motions(work.scene(), options.count)
            colliding = work.scene().check_motions(starts, ends).mean()
            lines.append([name, cell, f"{colliding:.0%}", *row(work, starts, ends, options.rounds)])
    header = ["Robot", "Cell", "Colliding", "Proof, µs", "Times faster than our samples"]
    publish("motions", [*header, "Than Coal's"], lines)


if __name__ == "__main__":
    main()
