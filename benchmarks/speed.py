"""Our speed beside Pinocchio with Coal, python-fcl, and trimesh with Embree, on one thread.

Times are for one configuration, kinematics included. Pinocchio runs with and without its broad
phase, singly and in batches. FCL stands behind a vectorised pass over bounding boxes, and so does
Embree, whose faster variant also culls single rays. Coal and FCL use exact primitives, and stop
early where we do. The run fails if Coal finds a colliding pair that we do not.
"""

import argparse
import json
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import numpy as np

from vertex_ray_collision import Mesh, RayKind, Scene

from . import robots, scaling, workload
from .embree import Embree
from .peers import Fcl, Pinocchio, coal_model
from .reporting import machine, table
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
        "Embree": lambda: [embree.hit_points(row, False) for row in few],
        "Embree, rays culled": lambda: [embree.hit_points(row, True) for row in few],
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


def report(results: dict[str, Any]) -> str:
    def spread(time: dict[str, float]) -> str:
        return f"{time['median']:,.1f} ({time['least']:,.1f} to {time['most']:,.1f})"

    found, rows = results["robots"], []
    for query in next(iter(found.values()))["queries"]:
        own = {name: robot["queries"][query] for name, robot in found.items()}
        for name, entry in own.items():
            times, peer = entry["microseconds"], entry["fastest_peer"]
            rows.append(
                [
                    query,
                    name,
                    spread(times[OURS]),
                    peer,
                    spread(times[peer]),
                    f"{entry['speedup']:.1f}",
                ]
            )
        if ratios := [own[name]["speedup"] for name in robots.MESH_ROBOTS if name in own]:
            rows.append([query, "mesh robots", "", "", "", f"**{geometric_mean(ratios):.1f}**"])
    rays = {name: robot["queries"]["inward rays"]["microseconds"] for name, robot in found.items()}
    unculled = [f"{t['Embree']['median'] / t[OURS]['median']:.1f}" for t in rays.values()]
    scenes = [
        [
            name,
            r["pairs"],
            f"{r['share_colliding']:.0%}",
            *r["verdicts"].values(),
            f"{r['memory_share']:.2f}",
        ]
        for name, r in found.items()
    ]
    return "\n\n".join(
        [
            results["machine"],
            table(["Query", "Robot", "Ours, µs", "Fastest peer", "Its µs", "Times faster"], rows),
            table(
                [
                    "Robot",
                    "Pairs",
                    "Colliding",
                    "Agreed",
                    "Contained",
                    "Round shapes",
                    "Memory, of Coal's",
                ],
                scenes,
            ),
            table(
                ["Inward rays", *rays], [["Times faster than Embree, rays not culled", *unculled]]
            ),
            table(["Scaling", "Factor"], [[k, f"{v:.2f}"] for k, v in results["scaling"].items()]),
        ]
    )


def plot(results: dict[str, Any], path: Path) -> None:
    from matplotlib.figure import Figure

    found = results["robots"]
    queries = list(next(iter(found.values()))["queries"])
    figure = Figure(figsize=(9, 3.8), layout="constrained")
    axes = figure.add_subplot(yscale="log", ylabel="times faster than the fastest peer")
    for i, (name, robot) in enumerate(found.items()):
        places = np.arange(len(queries)) + 0.14 * (i - (len(found) - 1) / 2)
        ratios = np.array([robot["queries"][query]["speedup"] for query in queries])
        bars = axes.bar(places, ratios - 1, 0.13, bottom=1, label=name)
        axes.bar_label(bars, [f"{r:.{1 if r < 9.95 else 0}f}" for r in ratios], size=7)
    axes.set_xticks(range(len(queries)), queries)
    axes.yaxis.set_major_formatter("{x:g}")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(ncols=len(found), frameon=False, loc="outside upper center")
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--robots", nargs="+", choices=robots.URDFS, default=[*robots.MESH_ROBOTS, "Go1"]
    )
    parser.add_argument("--count", type=int, default=500, help="configurations")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument(
        "--output", type=Path, default=Path("build/bench"), help="for JSON and plot"
    )
    options = parser.parse_args()
    results = {
        "machine": machine(),
        "robots": {name: measure(name, options.count, options.rounds) for name in options.robots},
        "scaling": scaling.measure(options.rounds),
    }
    options.output.mkdir(parents=True, exist_ok=True)
    (options.output / "speed.json").write_text(json.dumps(results, indent=1))
    plot(results, options.output / "speed.png")
    print(report(results), json.dumps(results), sep="\n\n")


if __name__ == "__main__":
    main()
