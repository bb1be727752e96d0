"""Our speed beside Pinocchio with Coal, python-fcl, and trimesh with Embree, on one thread.

Times are for one configuration, kinematics included. Pinocchio runs with and without its broad
phase, singly and in batches. FCL stands behind a vectorised pass over bounding boxes, and so does
Embree, which also culls single rays. Coal and FCL use exact primitives, and stop
early where we do. The run fails if Coal finds a colliding pair that we do not.

"Any collision" is `check_configurations`, "one per call" `is_colliding`, "all pairs" `check`, and
"distance" `clearance` on clear configurations. "Inward rays" reads every hit point. "Building"
makes all of a scene's meshes.
"""

import argparse
import json
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import numpy as np

from vertex_ray_collision import Mesh, RayKind, Scene

from . import robots, workload
from .embree import Embree
from .peers import Fcl, Pinocchio, coal_model
from .reporting import machine, publish
from .timing import race

OURS = "ours"
_ROUND_SHAPES = 2e-3  # metres: 1% of the largest radius, for both bodies of a pair
Race = tuple[str, dict[str, Callable[[], Any]], int]


def at_each(scene: Scene, qs: np.ndarray, query: Callable[[], Any]) -> list[Any]:
    return [scene.set_joints(q) or query() for q in qs]


def compare_verdicts(work: workload.Workload, coal: Pinocchio) -> dict[str, int]:
    """We must find every pair that Coal does; each further one must have a known reason."""
    scene, counts = work.scene(), {"agreed": 0, "contained": 0, "round shapes": 0}
    for row, report in enumerate(at_each(scene, work.qs, scene.check)):
        ours, theirs = {frozenset(c.names): c for c in report.contacts}, coal.colliding_pairs(row)
        assert theirs <= ours.keys(), f"{work.name}, row {row}: we miss {theirs - ours.keys()}"
        counts["agreed"] += len(theirs)
        for names in ours.keys() - theirs:
            if (ours[names].hits.kinds == RayKind.CONTAINMENT).any():
                counts["contained"] += 1
                continue
            own = [
                k for k, pair in enumerate(coal.pairs) if {coal.bodies[i] for i in pair} == names
            ]
            gap = min(map(coal.pair_distance, own))
            assert gap < _ROUND_SHAPES, f"{work.name}, row {row}: {names} are {gap} m apart"
            counts["round shapes"] += 1
    return counts


def races(work: workload.Workload, coal: Pinocchio) -> Iterator[Race]:
    scene, fcl, qs = work.scene(), Fcl(coal), work.qs
    rows = range(len(qs))
    singly = coal.one_by_one(early_exit=True) | {
        "FCL": lambda: [fcl.collides(r, True) for r in rows]
    }
    peers, colliding = singly | coal.batched(), scene.check_configurations(qs)
    for name, call in peers.items():
        assert np.mean(np.array(call(), dtype=bool) == colliding) > 0.97, f"{name} disagrees"
    yield "any collision", {OURS: lambda: scene.check_configurations(qs, 1)} | peers, len(qs)
    each = list(qs)
    yield "one per call", {OURS: lambda: [scene.is_colliding(q) for q in each]} | singly, len(qs)
    peers = coal.one_by_one(early_exit=False) | {
        "FCL": lambda: [fcl.collides(r, False) for r in rows]
    }
    yield "all pairs", {OURS: lambda: at_each(scene, qs, scene.check)} | peers, len(qs)

    clear = np.flatnonzero(~colliding)[: len(qs) // 20].tolist()
    distances: dict[str, Callable[[], Any]] = {
        OURS: lambda: at_each(scene, qs[clear], lambda: scene.clearance().distance),
        "Coal": lambda: [coal.smallest_distance(row) for row in clear],
        "FCL": lambda: [fcl.smallest_distance(row) for row in clear],
    }
    assert np.allclose(distances[OURS](), distances["Coal"](), rtol=0, atol=_ROUND_SHAPES)
    yield "distance", distances, len(clear)

    inward, embree, few = work.scene("inward"), Embree(work), rows[: len(qs) // 10]
    rays: dict[str, Callable[[], Any]] = {
        OURS: lambda: at_each(
            inward, qs[few], lambda: [c.hits.points for c in inward.check().contacts]
        ),
        "Embree": lambda: [embree.hit_points(row) for row in few],
    }
    totals = [sum(len(points) for found in call() for points in found) for call in rays.values()]
    assert np.allclose(totals, totals[0], rtol=0.01, atol=2), f"hit counts differ: {totals}"
    yield "inward rays", rays, len(few)

    meshes = distinct_meshes(work)
    builds: dict[str, Callable[[], Any]] = {
        OURS: lambda: [Mesh(mesh.vertices, mesh.faces) for mesh in meshes],
        "Coal": lambda: [coal_model(mesh) for mesh in meshes],
    }
    yield "building", builds, 1


def distinct_meshes(work: workload.Workload) -> list[Mesh]:
    own = [element.mesh for elements in work.robot.elements.values() for element in elements]
    return list(dict.fromkeys(own + [obstacle.mesh for obstacle in work.obstacles]))


def measure(name: str, count: int, rounds: int) -> dict[str, Any]:
    work = workload.make(name, count)
    coal, meshes = Pinocchio(work), distinct_meshes(work)
    result: dict[str, Any] = {
        "pairs": len(work.scene().pairs),
        "share_colliding": float(work.scene().check_configurations(work.qs).mean()),
        "verdicts": compare_verdicts(work, coal),
        "memory_share": sum(m.nbytes for m in meshes)
        / sum(coal_model(m).memUsage(0) for m in meshes),
        "queries": {},
    }
    for query, calls, items in races(work, coal):
        times = race(calls, items, rounds)
        peer = min(times.keys() - {OURS}, key=lambda other: times[other]["median"])
        speedup = times[peer]["median"] / times[OURS]["median"]
        result["queries"][query] = {"microseconds": times, "fastest_peer": peer, "speedup": speedup}
    return result


def rows_of(results: dict[str, Any]) -> Iterator[list[str]]:
    """For each query: our time and its ratio on each robot, and the mesh robots' mean ratio."""
    for query in next(iter(results.values()))["queries"]:
        cells, ratios = [], []
        for name, robot in results.items():
            entry = robot["queries"][query]
            time = entry["microseconds"][OURS]["median"]
            shown = f"{time:.3g} µs" if time < 999 else f"{time / 1000:.3g} ms"
            cells.append(f"{shown}, {_times(entry['speedup'])}")
            if name in robots.MESH_ROBOTS:
                ratios.append(entry["speedup"])
        yield [query, *cells, f"**{_times(geometric_mean(ratios))}**" if ratios else ""]


def _times(ratio: float) -> str:
    return f"{ratio:.{1 if ratio < 9.95 else 0}f}\N{MULTIPLICATION SIGN}"


def agreement(results: dict[str, Any]) -> str:
    agreed, contained, near = (
        sum(robot["verdicts"][kind] for robot in results.values())
        for kind in ("agreed", "contained", "round shapes")
    )
    memory = max(robot["memory_share"] for robot in results.values())
    return (
        f"We found all {agreed:,} colliding pairs that Coal did, {contained:,} more with one body "
        f"inside the other, and {near} near misses of round shapes. Our meshes take at most "
        f"{memory:.0%} of Coal's memory."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--robots", nargs="+", choices=robots.URDFS, default=[*robots.MESH_ROBOTS, "Go1"]
    )
    parser.add_argument("--count", type=int, default=500, help="configurations")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--output", type=Path, default=Path("build/bench"), help="for all times")
    options = parser.parse_args()
    results = {name: measure(name, options.count, options.rounds) for name in options.robots}
    options.output.mkdir(parents=True, exist_ok=True)
    everything = {"machine": machine(), "robots": results}
    (options.output / "speed.json").write_text(json.dumps(everything, indent=1))
    header = ["Our time, and times faster than the fastest peer", *results, "Mesh robots' mean"]
    publish("speed", header, list(rows_of(results)), agreement(results))


if __name__ == "__main__":
    main()
