"""`Scene.distances` beside Pinocchio with Coal: the pairs within 10 cm, and all self pairs."""

import argparse
import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pinocchio as pin

from . import robots, workload
from .peers import Pinocchio
from .reporting import publish
from .timing import race

LIMIT = 0.1
CONFIGURATIONS = 10  # of each kind

Rivals = dict[str, Callable[[], Any]]


def coal_distances(coal: Pinocchio, row: int) -> dict[frozenset[str], float]:
    """Only pairs whose boxes are within the limit are measured, and no gradients are computed."""
    near: dict[frozenset[str], float] = {}
    for index in np.flatnonzero(coal.place(row)[1] <= LIMIT).tolist():
        if (distance := coal.pair_distance(index)) <= LIMIT:
            names = frozenset(coal.bodies[i] for i in coal.pairs[index])
            near[names] = min(distance, near.get(names, LIMIT))
    return near


def near_pairs(work: workload.Workload, coal: Pinocchio, rows: list[int]) -> Rivals:
    scene, qs = work.scene(), list(work.qs[rows])
    return {
        "ours": lambda: [scene.distances(q, LIMIT) for q in qs],
        "Coal": lambda: [coal_distances(coal, row) for row in rows],
    }


def all_self_pairs(work: workload.Workload) -> Rivals:
    """Pinocchio takes one call for each configuration, and its results are not read out."""
    alone = replace(work, obstacles=[])
    scene, coal, qs = alone.scene(), Pinocchio(alone), list(alone.qs)
    state = coal.model, coal.data, coal.geometry, coal.state
    return {
        "ours": lambda: [scene.distances(q, math.inf) for q in qs],
        "Coal": lambda: [pin.computeDistances(*state, q) for q in coal.qs],
    }


def figures(rivals: Rivals, rounds: int) -> list[str]:
    pairs = [len(near) for near in rivals["ours"]()]
    times = race(rivals, len(pairs), rounds)
    ours, theirs = times["ours"]["median"], times["Coal"]["median"]
    return [f"{np.mean(pairs):.0f}", f"{ours:,.0f}", f"{theirs:,.0f}", f"{theirs / ours:.1f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--robots", nargs="+", choices=robots.URDFS, default=list(robots.URDFS))
    parser.add_argument("--rounds", type=int, default=3)
    options, lines = parser.parse_args(), []
    for name in options.robots:
        work = workload.make(name, 500)
        coal, colliding = Pinocchio(work), work.scene().check_configurations(work.qs)
        for kind, wanted in (("near, clear", ~colliding), ("near, colliding", colliding)):
            rows = np.flatnonzero(wanted)[:CONFIGURATIONS].tolist()
            lines.append([name, kind, *figures(near_pairs(work, coal, rows), options.rounds)])
        if name not in robots.MESH_ROBOTS:
            rivals = all_self_pairs(replace(work, qs=work.qs[:100]))
            lines.append([name, "all self pairs", *figures(rivals, options.rounds)])
    header = ["Robot", "Workload", "Pairs", "Ours, µs", "Coal, µs", "Times faster"]
    publish("distances", header, lines)


if __name__ == "__main__":
    main()
