"""How the cost grows with threads, triangles and obstacles.

The Panda is checked in batches. Triangles grow in a torus and a ball, and obstacles are 10 cm
boxes, four to the cubic metre. Each edit is timed with the query that follows it.
"""

import itertools
from collections.abc import Callable
from functools import partial

import numpy as np

from vertex_ray_collision import Mesh, Scene, distance
from vertex_ray_collision.geometry.poses import from_rpy

from . import robots, workload
from .reporting import publish
from .timing import race

_DENSITY = 4.0  # obstacles per cubic metre


def _ratio(over: Callable[[], object], under: Callable[[], object], rounds: int) -> float:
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
    work = workload.make("Panda", 20_000)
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
    for label, turn in (("aligned", (0, 0, 0)), ("turned", (0.3, 0.5, 0.7))):
        over, under = _concentric(10, turn), _concentric(1, turn)
        label = f"cost of ten times the triangles, for the distance of concentric meshes, {label}"
        results[label] = _ratio(over, under, rounds)
    return results | measure_edits(rounds)


def _concentric(detail: float, turn: tuple[float, ...]) -> Callable[[], object]:
    """Two hollow balls, one inside the other, so that nearly every triangle ties for nearest."""
    balls = (workload.ball(radius, round(32 * detail**0.5)) for radius in (0.5, 0.45))
    outer, inner = (Mesh(ball.vertices, ball.faces, solid=False) for ball in balls)
    return partial(distance, outer, np.eye(4), inner, from_rpy((0, 0, 0), turn))


def _edits(count: int) -> dict[str, Callable[[], object]]:
    """Each kind of edit with the query that follows it, on the Panda among `count` boxes.

    The five boxes that are near the robot are the same at every size, so that the query's own
    work is too.
    """
    random = np.random.default_rng(0)
    scene, box, ball = Scene(robots.load("Panda")), Mesh.box(0.1), Mesh.sphere(0.05)
    scene.ignore("panda_*finger", "box*")
    for i in range(count - 1):
        place = random.uniform(-1, 1, 3) if i < 5 else random.uniform((2, -7, -7), (16, 7, 7))
        scene.add(f"box{i}", box, from_rpy(place))
    poses = itertools.cycle([from_rpy(random.uniform((2, -7, -7), (16, 7, 7))) for _ in range(99)])
    q = scene.joints

    def move() -> None:
        scene.set_pose("box7", next(poses))
        scene.is_colliding(q)

    def replace() -> None:
        scene.replace("box7", ball)
        scene.is_colliding(q)

    def add_and_remove() -> None:
        scene.add("box", box, next(poses))
        scene.is_colliding(q)
        scene.remove("box")
        scene.is_colliding(q)

    return {"moving": move, "replacing": replace, "adding and removing": add_and_remove}


def measure_edits(rounds: int) -> dict[str, float]:
    few, many = _edits(10), _edits(10_000)
    return {
        f"cost of {edit} one of 10,000 obstacles against one of 10": _ratio(
            many[edit], few[edit], rounds
        )
        for edit in few
    }


def main() -> None:
    factors = measure(rounds=5)
    publish("scaling", ["Scaling", "Factor"], [[what, f"{x:.2f}"] for what, x in factors.items()])


if __name__ == "__main__":
    main()
