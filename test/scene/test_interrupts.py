"""Long calls end on Ctrl-C, and need no thread."""

import subprocess
import sys

import pytest
from support import ROOT

SETUP = f"""
import sys
import numpy as np
sys.path += [{str(ROOT)!r}, {str(ROOT / "test")!r}]
from support import at, ring
from support.cells import gantry
from vertex_ray_collision import Mesh

# A ring turns inside another, just clear of it. Shifted, they overlap deeply.
upright = at(rpy=(np.pi / 2, 0, 0))
inner = ring(0.8 - 3e-4, 0.1, 400, 24)
inner = Mesh(inner.vertices @ upright[:3, :3].T, inner.faces)
scene = gantry(ring(1, 0.1, 400, 24), upright, inner)
still, turned = np.zeros((1, 4)), np.array([[0, 0, 0, 5000.0]])
"""


# Only processor time counts, which a busy or stalled machine does not use up.
INTERRUPT = """
import os, resource, signal, threading, time

def interrupt(start):
    while time.process_time() < start + 0.3:
        time.sleep(0.01)
    os.kill(os.getpid(), signal.SIGINT)

signal.signal(signal.SIGINT, signal.default_int_handler)
limit = int(time.process_time()) + 15  # uninterrupted, each call takes minutes
resource.setrlimit(resource.RLIMIT_CPU, (limit, limit))
threading.Thread(target=interrupt, args=[time.process_time()], daemon=True).start()
"""


@pytest.mark.parametrize(
    "call",
    [
        "scene.check_motion(still[0], turned[0])",
        "scene.check_motions([still[0]] * 2, [still[0], turned[0]], threads=2)",
        "scene.check_configurations(still.repeat(2_000_000, 0), threads=2)",
        "scene.clearances(still.repeat(500_000, 0) + 0.1, threads=1)",
    ],
)
def test_ctrl_c_ends_a_long_call(call):
    code = f"""{SETUP}{INTERRUPT}
try:
    {call}
except KeyboardInterrupt:
    print("interrupted", scene.is_colliding(still[0]))
"""
    output = subprocess.check_output([sys.executable, "-c", code], text=True, timeout=300)
    assert output == "interrupted False\n"


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_a_thread_that_cannot_start_is_no_error():
    code = f"""{SETUP}
import resource
qs = np.array([[5.0, 0, 0, 0], [0.1, 0, 0, 0]] * 500)
scene.is_colliding(qs[0])
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 1_500_000, resource.RLIM_INFINITY))
print(scene.check_configurations(qs, threads=512).sum())
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "500\n"
