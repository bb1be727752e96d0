"""Repeats one of our queries on the five mesh robots, for a profiler to watch."""

import argparse
import time

from . import robots, workload

_SECONDS_EACH = 3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("query", choices=["any", "distance", "rays"])
    query = parser.parse_args().query
    for name in robots.MESH_ROBOTS:
        work = workload.make(name, 500)
        scene = work.scene("inward" if query == "rays" else "complete")
        clear, end = work.qs[~scene.check_configurations(work.qs)], time.monotonic() + _SECONDS_EACH
        while time.monotonic() < end:
            if query == "any":
                scene.check_configurations(work.qs, threads=1)
            for q in {"any": [], "distance": clear[:25], "rays": work.qs[:50]}[query]:
                scene.set_joints(q)
                _ = (
                    [c.hits for c in scene.check().contacts]
                    if query == "rays"
                    else scene.clearance()
                )


if __name__ == "__main__":
    main()
