"""The node, which also prints two lines for each sensor frame, with its stamp and nanoseconds.

The first has the time of its intake, and the second the wall time when the guard first uses it.
"""

import os
import re
import sys
import time
from typing import Any

from vertex_ray_collision.control.sighted import Sighted
from vertex_ray_collision.inputs.sensors import feed
from vertex_ray_collision.ros.main import main
from vertex_ray_collision.sensing.sensed import sensors_of

TAKEN, USED = "frame taken:", "frame used:"
_prepare, _update = feed._prepare, Sighted.update
_unused: dict[int, int] = {}  # stamps, by the id of a frame's fit


def reported(log: str, prefix: str) -> dict[int, int]:
    """Return the nanoseconds of the lines of one kind, by stamp."""
    return {int(stamp): int(it) for stamp, it in re.findall(rf"{prefix} (\d+) (\d+)", log)}


def _report(prefix: str, stamp: int, nanoseconds: int) -> None:
    os.write(1, f"{prefix} {stamp} {nanoseconds}\n".encode())  # whole, whichever thread writes


def _timed_prepare(*arguments: Any) -> Any:
    start = time.perf_counter_ns()
    known = _prepare(*arguments)
    _unused[id(known.memory.fit)] = known.stamp
    _report(TAKEN, known.stamp, time.perf_counter_ns() - start)
    return known


def _noted_update(self: Sighted, scene: Any, seen_at: Any) -> Any:
    for known in sensors_of(scene).values():
        if stamp := _unused.pop(id(known.fit), None):
            _report(USED, stamp, time.time_ns())
    return _update(self, scene, seen_at)


if __name__ == "__main__":
    feed._prepare, Sighted.update = _timed_prepare, _noted_update
    sys.exit(main())
