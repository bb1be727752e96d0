"""How the cost grows with threads, triangles and obstacles."""

from functools import partial

import numpy as np

from vertex_ray_collision import Mesh, Scene
from vertex_ray_collision.geometry.poses import from_rpy

from . import robots, workload
from .timing import race

_DENSITY = 4.0  # obstacles per cubic metre


def _ratio(over: partial[np.ndarray], under: partial[np.ndarray], rounds: int) -> float:
    times = race({"over": over, "under": under}, 1, rounds)
    return times["over"]["median"] / times["under"]["median"]


def cluttered(count: int) -> Scene:
    """The Panda among the `count` nearest of one endless field of small boxes."""
    random = np.random.default_rng(0)
    places = random.uniform(-5, 5, (int(1000 * _DENSITY), 3))
    places = places[np.argsort(np.linalg.norm(places, axis=1))]
    scene, box = Scene(robots.load("Panda")), Mesh.box(0.1)
    for i, place in enumerate(places[np.linalg.norm(places[:, :2], axis=1) > 0.3][:count]):
        scene.add(f"box{i}", box, from_rpy(place, random.uniform(-3, 3, 3)))
    return scene


def measure(rounds: int) -> dict[str, float]:
    work = workload.make("Panda", 50_000)
    batch = partial(work.scene().check_configurations, work.qs)
    results = {"speed with two threads": _ratio(partial(batch, 1), partial(batch, 2), rounds)}

    # Only the torus and the ball are checked, since the rest of the scene does not grow.
    coarse, fine = (workload.make("Panda", 1, detail).scene() for detail in (1, 10))
    for scene in (coarse, fine):
        scene.ignore("*", "*")
        scene.include("panda_*", "torus")
        scene.include("panda_*", "ball")
    for label, scenes in (
        ("cost of ten times the triangles", (fine, coarse)),
        ("cost of 1,000 obstacles against 100", (cluttered(1000), cluttered(100))),
    ):
        over, under = (partial(s.check_configurations, work.qs[:10_000], 1) for s in scenes)
        results[label] = _ratio(over, under, rounds)
    return results
