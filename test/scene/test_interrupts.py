"""Long calls end on Ctrl-C, let other signal handlers run, and need no thread."""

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


def test_a_signal_handler_may_query_during_a_long_call():
    code = f"""{SETUP}
import signal

# The rings are checked first, and for long. A paddle that turns with them hits a post.
scene.add("paddle", Mesh.box(0.02), at(z=3), parent="tool")
scene.add("post", Mesh.box(0.02), at(z=-3))
far = np.array([[9.0, 9, 9, 0], [9, 9, 9, 20]])
signal.signal(signal.SIGVTALRM, lambda *_: scene.check_motion(*far))
signal.setitimer(signal.ITIMER_VIRTUAL, 0.01, 0.01)
print(scene.check_motion(still[0], [0, 0, 0, 20.0]).names)
signal.setitimer(signal.ITIMER_VIRTUAL, 0)
"""
    output = subprocess.check_output([sys.executable, "-c", code], text=True, timeout=300)
    assert output == "('paddle', 'post')\n"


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
