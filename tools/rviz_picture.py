"""Takes the README's animation of the rays: the real node on a Panda, in RViz 2 under Xvfb.

It needs `rviz2` and `Xvfb` on the path. The robot moves a step at a time and waits for RViz, so the
animation is smooth however slowly that draws.
"""

import argparse
import math
import sys
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks import robots
from vertex_ray_collision.demo import scenes

from .gif import save_gif
from .rig import Rig
from .rviz_rig import MISSING, RViz, open_rviz

_WINDOW = 1680, 1200
_CAMERA = {
    "Distance": 1.68,
    "Pitch": 0.3,
    "Yaw": 6.1,
    "Focal Point": {"X": 0.2, "Y": 0.02, "Z": 0.55},
}
_SETTLE = 0.5  # seconds for which the view must stand still


def panda_scene() -> scenes.DemoScene:
    """Return a Panda that swings between the demo's obstacles, checked by its visual meshes."""
    parameters = scenes.make("arm").parameters | {
        "robot_description": robots.visuals_only("Panda"),
        "package_paths": [str(robots.SHARE)],
        "use_visuals": True,
        "self_collision": False,
        "clearance_limit": 0.15,
        "marker_triangles": 60_000,
        "marker_rays": 700,
    }
    robot = robots.load("Panda")

    def frames(time: float) -> dict[str, np.ndarray]:
        swing = -math.cos(math.tau * time / scenes.PERIOD)
        q = [0.92 * swing, 0.15, 0.0, -1.82 - 0.11 * (1 - swing), 0.0, 2.5, 0.8, 0.035]
        return robot.link_poses(q)

    return scenes.DemoScene(parameters, frames)


def next_view(rig: Rig, rviz: RViz, last: Image.Image | None) -> Image.Image:
    """Return the view once it differs from the last one and has stopped changing."""
    previous, view = last, last

    def has_settled() -> bool:
        nonlocal previous, view
        rig.wait(_SETTLE)
        previous, view = view, rviz.view()
        return view == previous != last

    rig.until(has_settled)
    return view


def film(scene: scenes.DemoScene, times: np.ndarray) -> list[Image.Image]:
    """Return what RViz shows of the scene at each of these times."""
    views: list[Image.Image] = []
    with Rig() as rig, open_rviz(rig, _WINDOW, frame_rate=10, camera=_CAMERA) as rviz:
        rig.start(scene.parameters | {"tf_timeout": 10.0})
        for time in (times[0] + 2, *times):  # the first view is taken while the node starts
            rig.frames = {name: ("world", pose) for name, pose in scene.frames(time).items()}
            views.append(next_view(rig, rviz, views[-1] if views else None))
    return views[1:]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, default=Path("docs/images/demo.gif"))
    parser.add_argument("--frames", type=int, default=60, help="for one round of the scene")
    options = parser.parse_args()
    if MISSING:
        sys.exit(MISSING)
    times = np.linspace(0, scenes.PERIOD, options.frames, endpoint=False)
    save_gif(film(panda_scene(), times), options.output)


if __name__ == "__main__":
    main()
