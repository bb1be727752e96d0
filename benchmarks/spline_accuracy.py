"""Splines against dense sampling of SciPy's, for the Panda near a thin pane and a wire.

Half are cubics and half quintics, through three points each. A miss is a sample that collides
before the reported time, or in a trajectory that was called clear. A refusal is wrong where SciPy's
spline is 1 mm off or more.
"""

import argparse
from collections import Counter

import numpy as np
from scipy.interpolate import BPoly

from vertex_ray_collision import Mesh, Scene
from vertex_ray_collision.geometry.poses import from_rpy

from . import robots
from .reporting import publish

_SAMPLES = 2000  # for each trajectory
OFF = 1e-3  # metres from which a refusal or a clearance is wrong


def cell() -> Scene:
    scene = Scene(robots.load("Panda"), self_collision=False)
    scene.add("pane", Mesh.box((0.001, 0.8, 0.8)), from_rpy((0.55, 0, 0.6)))
    scene.add("wire", Mesh.cylinder(0.001, 1.5), from_rpy((-0.2, 0.35, 0.7)))
    return scene


def compare(scene: Scene, order: int, count: int, seed: int) -> Counter[str]:
    """Count the outcomes for random trajectories whose points have `order` derivatives.

    The straight lines between the points are always clear, so only a spline's bulge collides.
    """
    random, outcomes = np.random.default_rng(seed), Counter[str]()
    starts = iter(scene.robot.random_configurations(1000 * count, seed))
    while outcomes["all"] < count:
        steps = random.normal(0, 0.15, (3, len(scene.joints)))
        positions = next(starts) + steps.cumsum(axis=0)
        if scene.clearances(positions, 0.05).min() == 0.05 or scene.check_path(positions):
            continue
        times = np.r_[0, random.uniform(0.3, 1.5, 2).cumsum()]
        rates = [random.normal(0, 0.6 * k, positions.shape) for k in range(1, order + 1)]
        curve = BPoly.from_derivatives(times, np.stack([positions, *rates], axis=1))
        result = scene.check_trajectory(times, positions, *rates, limit=0.02)
        at = np.linspace(0, result.time if result.colliding else times[-1], _SAMPLES)
        outcomes["all"] += 1
        outcomes["colliding"] += result.colliding
        outcomes["missed"] += bool(scene.check_configurations(curve(at[:-1]), threads=1).any())
        if result.colliding:
            outcomes["refused"] += bool(scene.clearances(curve(result.time))[0] >= OFF)
        else:
            sampled = scene.clearances(curve(at), 0.02, threads=1).min()
            outcomes["clearance"] += bool(abs(result.clearance - sampled) > OFF)
    return outcomes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=200, help="of each degree")
    count, scene = parser.parse_args().count, cell()
    outcomes = compare(scene, 1, count, seed=1) + compare(scene, 2, count, seed=2)
    columns = {
        "Splines": "all",
        "Colliding": "colliding",
        "Missed": "missed",
        "Wrongly refused": "refused",
        "Clearance 1 mm off": "clearance",
    }
    publish("spline_accuracy", list(columns), [[outcomes[key] for key in columns.values()]])


if __name__ == "__main__":
    main()
