"""The node, which also prints a line for each sensor frame when its guard first uses that.

The line has the frame's stamp, the nanoseconds of its intake, and the wall time of that use.
"""

import sys
import time
from typing import Any

from vertex_ray_collision.control.sighted import Sighted
from vertex_ray_collision.inputs.sensors import feed
from vertex_ray_collision.ros.main import main
from vertex_ray_collision.sensing.sensed import sensors_of

PREFIX = "frame used:"
_prepare, _update = feed._prepare, Sighted.update
_unused: dict[int, tuple[int, int]] = {}  # by the id of a frame's fit


def _timed_prepare(*arguments: Any) -> Any:
    start = time.perf_counter_ns()
    known = _prepare(*arguments)
    _unused[id(known.memory.fit)] = known.stamp, time.perf_counter_ns() - start
    return known


def _noted_update(self: Sighted, scene: Any, seen_at: Any) -> Any:
    for known in sensors_of(scene).values():
        if times := _unused.pop(id(known.fit), None):
            print(PREFIX, *times, time.time_ns(), flush=True)
    return _update(self, scene, seen_at)


if __name__ == "__main__":
    feed._prepare, Sighted.update = _timed_prepare, _noted_update
    sys.exit(main())
