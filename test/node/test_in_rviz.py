"""The pixels of the real RViz 2, at 5 frames a second, wherever it and Xvfb are installed."""

import signal

import numpy as np
import pytest

pytest.importorskip("rclpy", reason="ROS 2 is not installed")
pytest.importorskip("PIL", reason="Pillow is not installed")

from support import at

from tools.rviz_rig import MISSING, open_rviz

pytestmark = pytest.mark.skipif(bool(MISSING), reason=MISSING)

# A block of about 12,000 pixels, with pale rays, on a table whose centre is nearer to the camera.
SCENE = {
    "links": {"block": {"box": [0.25] * 3}},
    "obstacles": {"table": {"box": [3.0, 2.0, 0.05], "frame": "world", "xyz": [0.8, 0.0, -0.025]}},
    "clearance_limit": 0.0,
    "use_sim_time": True,
}


def pixels(rviz):
    """Count the pixels of each colour that matters."""
    red, green, blue = np.asarray(rviz.view(), dtype=int).T[:3]
    return {
        "green": np.sum((green > red + 60) & (green > blue + 30)),
        "magenta": np.sum((red > green + 100) & (blue > green + 100)),
        "pale": np.sum((green > 215) & (red > 140)),
    }


def test_the_view_follows_the_verdict_on_a_fast_clock_and_empties_at_ctrl_c(rig):
    rig.sim_time, rig.sim_step = 10**9, 10**8
    rig.frames = {"block": ("world", at(0, 0, 0.13))}
    with open_rviz(rig) as rviz:
        node = rig.start(SCENE | {"tf_timeout": 10.0})

        def shows(wanted):
            rig.wait(0.2)
            return wanted(pixels(rviz))

        rig.until(lambda: shows(lambda n: n["green"] > 8000 and n["pale"] > 40))
        rig.frames = {"block": ("world", at(0, 0, 0.1))}
        rig.until(lambda: shows(lambda n: n["magenta"] > 8000 and n["green"] < 500))
        rig.sim_step = 0
        node.process.popen.send_signal(signal.SIGINT)
        rig.until(lambda: shows(lambda n: not any(n.values())))
