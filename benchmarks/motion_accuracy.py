"""Motion checks against dense and coarse sampling, for real arms among thin plates and wires.

The Panda, UR5 and xArm7 move among four 1 mm plates and four 2 mm wires, with self-collision on.
They carry no thin tool, which sampling would step over more easily. A refusal is wrong if Coal puts
the pair beyond the 0.1 mm margin at the fraction that is reported.
"""

import argparse
from collections import Counter

import numpy as np

from vertex_ray_collision import Mesh, Scene
from vertex_ray_collision.geometry.poses import from_rpy
from vertex_ray_collision.scene.snapshot import MOTION_MARGIN

from . import robots
from .pair_accuracy import coal_distance
from .reporting import publish
from .workload import Obstacle, Workload, among

DENSE, COARSE = 2e-4, 0.05  # radians between samples, for the joint that moves most
_MOTIONS_PER_SCENE = 20


def _thin_things(random: np.random.Generator) -> list[Obstacle]:
    meshes = [Mesh.box((0.15, 0.15, 0.001))] * 4 + [Mesh.cylinder(0.001, 0.5)] * 4
    angles, radii = random.uniform(0, 2 * np.pi, 8), random.uniform(0.45, 0.8, 8)
    places = np.column_stack(
        [radii * np.cos(angles), radii * np.sin(angles), random.uniform(0, 1, 8)]
    )
    return [
        Obstacle(f"thin{i}", mesh, from_rpy(place, random.uniform(-3, 3, 3)))
        for i, (mesh, place) in enumerate(zip(meshes, places, strict=True))
    ]


def _first_sampled(scene: Scene, q0: np.ndarray, q1: np.ndarray, step: float) -> float | None:
    fractions = np.linspace(0, 1, int(np.ceil(np.abs(q1 - q0).max() / step)) + 1)
    colliding = scene.check_configurations(q0 + fractions[:, None] * (q1 - q0), threads=1)
    return float(fractions[colliding.argmax()]) if colliding.any() else None


def _coal_gap(work: Workload, names: tuple[str, str], q: np.ndarray) -> float:
    links = work.robot.link_poses(q)
    parts = {o.name: [(o.mesh, o.pose)] for o in work.obstacles}
    for link, own in work.robot.elements.items():
        parts[link] = [(e.mesh, links[link] @ e.body_from_mesh) for e in own]
    return min(coal_distance(*a, *b) for a in parts[names[0]] for b in parts[names[1]])


def measure(count: int, seed: int = 0) -> Counter[str]:
    """Each motion joins two clear configurations, each joint going up to a third of its range."""
    random, totals = np.random.default_rng(seed), Counter[str]()
    while totals["motions"] < count:
        name = robots.ARMS[totals["motions"] // _MOTIONS_PER_SCENE % len(robots.ARMS)]
        work = among(name, _thin_things(random))
        robot, scene = work.robot, work.scene()
        starts, others = (robot.random_configurations(1000, random.integers(1 << 30)) for _ in "ab")
        ends = starts + (others - starts) / 3
        free = ~scene.check_configurations(starts) & ~scene.check_configurations(ends)
        for q0, q1 in list(zip(starts[free], ends[free], strict=True))[:_MOTIONS_PER_SCENE]:
            motion = scene.check_motion(q0, q1)
            coarse, dense = (_first_sampled(scene, q0, q1, step) for step in (COARSE, DENSE))
            totals["motions"] += 1
            if dense is not None:
                totals["colliding"] += 1
                totals["coarse missed"] += coarse is None
                totals["proof missed"] += not motion.colliding or motion.fraction > dense
            if motion.colliding:
                gap = _coal_gap(work, motion.names, q0 + motion.fraction * (q1 - q0))
                totals["refused beyond the margin"] += gap > MOTION_MARGIN + 1e-9
    return totals


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=1000)
    totals = measure(parser.parse_args().count)
    columns = {
        "Motions": "motions",
        "Colliding": "colliding",
        "Missed": "proof missed",
        "Wrongly refused": "refused beyond the margin",
        f"Missed by {COARSE} rad steps": "coarse missed",
    }
    publish("motion_accuracy", list(columns), [[f"{totals[key]:,}" for key in columns.values()]])


if __name__ == "__main__":
    main()
