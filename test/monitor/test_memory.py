"""What large messages leave behind."""

import platform
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from support.monitor_cell import clear_cell, crate

from vertex_ray_collision.wire.markers import Action

# A backlog of large messages, each of which leaves a small thing that lives on.
BACKLOG = """
import re
from vertex_ray_collision.ros.heap import return_large_blocks

def kilobytes():
    return int(re.findall(r"RssAnon:\\s*(\\d+)", open("/proc/self/status").read())[0])

return_large_blocks()
len(bytearray(1_000_000))  # freeing this would let smaller ones into the heap
before = kilobytes()
messages, obstacles = zip(*[(b"x" * (350_000 + n), b"x" * (2000 + n)) for n in range(60)])
del messages
print(kilobytes() - before)
"""


def test_an_obstacle_does_not_keep_the_message_that_brought_it():
    rig = clear_cell()
    bulk = crate(ns="other", action=Action.DELETE, points=np.zeros((20_000, 3)))
    tracemalloc.start()
    try:
        for number in range(20):
            rig.send_markers(crate(y=3 + number, id=number), bulk)
            rig.tick()
        for _ in range(16):
            verdict = rig.tick(0.25)
        kept, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert (verdict.state, len(verdict.snapshot.table)) == ("clear", 22)
    assert kept < bulk.points.nbytes


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="it is glibc that would keep them")
def test_the_process_shrinks_again_after_a_backlog_of_20_mb():
    assert int(subprocess.check_output([sys.executable, "-c", BACKLOG])) < 2000
