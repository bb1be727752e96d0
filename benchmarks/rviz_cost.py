"""What the markers of a Panda's visual meshes cost RViz 2 on each frame.

It needs `rviz2` and `Xvfb` on the path. Behind the camera nothing is painted, so there the
difference that `frame_locked` makes is the cost of rebuilding, which no graphics card takes over.
"""

import sys
import time

import numpy as np
from visualization_msgs.msg import MarkerArray

from tools.rig import Rig, transforms
from tools.rviz_picture import panda_scene
from tools.rviz_rig import MARKERS, MISSING, RViz, open_rviz
from vertex_ray_collision.answers.verdict import check_at
from vertex_ray_collision.display.drawing import Drawing
from vertex_ray_collision.geometry.poses import IDENTITY, from_rpy
from vertex_ray_collision.inputs.configured import load_scene
from vertex_ray_collision.settings.parameters import Settings, parse
from vertex_ray_collision.wire import markers

from .reporting import publish

_FRAME_RATE = 5  # low enough for software rendering to keep up
_SECONDS, _ROUNDS = 4.0, 3
_BUDGETS = (Settings.marker_triangles, Settings.marker_rays), (20_000, 1500)
# Whether the markers are locked, and where along x they stand.
_IN_VIEW, _UNSEEN, _UNLOCKED = (True, 0.0), (True, 50.0), (False, 50.0)
_DELETE_ALL = markers.Marker("", 0, "", action=markers.Action.DELETEALL)


def milliseconds_per_frame(rig: Rig, rviz: RViz) -> float:
    """Return RViz's processor time."""
    rig.wait(1.0)
    start, (used, _) = time.monotonic(), rviz.process.usage()
    rig.wait(_SECONDS)
    return 1e3 * (rviz.process.usage()[0] - used) / (_FRAME_RATE * (time.monotonic() - start))


def main() -> None:
    if MISSING:
        sys.exit(MISSING)
    demo = panda_scene()
    frames = demo.frames(0.0)
    verdict = check_at(load_scene(parse(demo.parameters)), {"world": IDENTITY, **frames})
    rows = []
    with Rig() as rig, open_rviz(rig, frame_rate=_FRAME_RATE) as rviz:
        publisher = rig.publisher(MarkerArray, MARKERS)

        def cost(drawing: list[markers.Marker], locked: bool, x: float) -> float:
            publisher.publish(markers.encode([_DELETE_ALL]))
            tree = {name: ("cell", pose) for name, pose in frames.items()}
            rig.tf_static.publish(transforms(tree | {"cell": ("world", from_rpy((x, 0, 0)))}, 0))
            rig.wait(0.5)
            moved = [m._replace(frame="cell") if m.frame == "world" else m for m in drawing]
            sent = [m._replace(frame_locked=m.frame_locked and locked) for m in moved]
            publisher.publish(markers.encode(sent))
            return milliseconds_per_frame(rig, rviz)

        for triangles, rays in _BUDGETS:
            settings = parse(demo.parameters | {"marker_triangles": triangles, "marker_rays": rays})
            drawing = Drawing().markers(verdict, settings)
            cases = _IN_VIEW, _UNSEEN, _UNLOCKED
            costs = [[cost(drawing, *case) for case in cases] for _ in range(_ROUNDS)]
            whole, unseen, unlocked = np.median(costs, axis=0)
            rows.append([f"{triangles}, {rays}", f"{whole:.0f}", f"{unseen - unlocked:.0f}"])
    publish("rviz_cost", ["`marker_triangles`, `marker_rays`", "Frame, ms", "Rebuilding, ms"], rows)


if __name__ == "__main__":
    main()
