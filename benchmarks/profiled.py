"""Repeats one of our queries on the five mesh robots, for a profiler to watch."""

import argparse
import time
from collections.abc import Callable
from functools import partial

from . import motions, robots, workload
from .speed import at_each

_SECONDS_EACH = 3


def verdicts(name: str) -> Callable[[], object]:
    work = workload.make(name, 500)
    return partial(work.scene().check_configurations, work.qs, threads=1)


def distances(name: str) -> Callable[[], object]:
    work = workload.make(name, 500)
    scene = work.scene()
    clear = work.qs[~scene.check_configurations(work.qs)]
    return partial(at_each, scene, clear[:25], scene.clearance)


def rays(name: str) -> Callable[[], object]:
    work = workload.make(name, 500)
    scene = work.scene("inward")
    return partial(at_each, scene, work.qs[:50], lambda: [c.hits for c in scene.check().contacts])


def proofs(name: str) -> Callable[[], object]:
    scene = motions.make(name, motions.shelves()).scene()
    return partial(scene.check_motions, *motions.random_motions(scene, 500), threads=1)


QUERIES = {"any": verdicts, "distance": distances, "rays": rays, "motions": proofs}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("query", choices=QUERIES)
    query = parser.parse_args().query
    for name in motions.ARMS if query == "motions" else robots.MESH_ROBOTS:
        call = QUERIES[query](name)
        end = time.monotonic() + _SECONDS_EACH
        while time.monotonic() < end:
            call()


if __name__ == "__main__":
    main()
