"""`Scene.distances` beside Pinocchio with Coal, for the same pairs within 10 cm."""

import argparse
from collections.abc import Callable
from typing import Any

import numpy as np

from . import robots, workload
from .peers import Pinocchio
from .reporting import table
from .timing import race

LIMIT = 0.1


def coal_distances(coal: Pinocchio, row: int) -> dict[frozenset[str], float]:
    """Only pairs whose boxes are within the limit are measured, and no gradients are computed."""
    near: dict[frozenset[str], float] = {}
    for index in np.flatnonzero(coal.place(row)[1] <= LIMIT).tolist():
        if (distance := coal.pair_distance(index)) <= LIMIT:
            names = frozenset(coal.bodies[i] for i in coal.pairs[index])
            near[names] = min(distance, near.get(names, LIMIT))
    return near


def calls(
    work: workload.Workload, coal: Pinocchio, rows: list[int]
) -> dict[str, Callable[[], Any]]:
    scene, qs = work.scene(), list(work.qs[rows])
    return {
        "ours": lambda: [scene.distances(q, LIMIT) for q in qs],
        "Coal": lambda: [coal_distances(coal, row) for row in rows],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--robots", nargs="+", choices=robots.URDFS, default=list(robots.URDFS))
    parser.add_argument("--rounds", type=int, default=3)
    options, lines = parser.parse_args(), []
    for name in options.robots:
        work = workload.make(name, 500)
        coal, colliding = Pinocchio(work), work.scene().check_configurations(work.qs)
        for kind, wanted in (("clear", ~colliding), ("colliding", colliding)):
            rows = np.flatnonzero(wanted)[:10].tolist()
            rivals = calls(work, coal, rows)
            pairs = np.mean([len(near) for near in rivals["ours"]()])
            times = race(rivals, len(rows), options.rounds)
            ours, theirs = times["ours"]["median"], times["Coal"]["median"]
            figures = f"{pairs:.0f}", f"{ours:,.0f}", f"{theirs:,.0f}", f"{theirs / ours:.1f}"
            lines.append([name, kind, *figures])
    header = ["Robot", "Configurations", "Near pairs", "Ours, µs", "Coal, µs", "Times faster"]
    print(table(header, lines))


if __name__ == "__main__":
    main()
