"""What many obstacles cost the node: a moving Panda's tick among boxes, and the real node's load.

A tick takes one TF message, and checks the poses and the way to them. It is timed without ROS.
"""

import time

import numpy as np
from visualization_msgs.msg import MarkerArray

from tools.monitor_rig import Frames, MonitorRig, frames_message, joint_frames
from tools.rig import Rig
from vertex_ray_collision.settings.params_file import NODE_NAME
from vertex_ray_collision.wire import markers
from vertex_ray_collision.wire.markers import Marker

from . import robots
from .node_traffic import watch_flags
from .reporting import publish

_TICKS = 1500
_READY = np.array([0, -0.6, 0, -2.2, 0, 1.7, 0.8, 0.02])


def _parameters() -> dict[str, object]:
    urdf = str(robots.URDFS["Panda"])
    return {
        "robot_description": urdf,
        "package_paths": [str(robots.SHARE)],
        "self_collision": False,
    }


def _frames(turn: float) -> Frames:
    return joint_frames(robots.load("Panda"), _READY + np.eye(len(_READY))[0] * turn)


def _boxes(count: int) -> list[Marker]:
    """10 cm boxes, four to the cubic metre, around a space that is left free for the arm."""
    random, half = np.random.default_rng(0), (count / 4 + 8) ** (1 / 3) / 2
    places = (p for p in random.uniform(-half, half, (count + 1000, 3)) if np.abs(p).max() > 1)
    root = robots.load("Panda").root
    return [
        Marker("box", number, root, pose=(*place, 0, 0, 0, 1), scale=(0.1,) * 3)
        for number, place in zip(range(count), places, strict=False)
    ]


def one_moves(count: int) -> tuple[float, float]:
    """Return the median microseconds of a monitor's tick in which no box moves, and one does."""
    rig, boxes = MonitorRig(_parameters()), _boxes(count)
    rig.send_markers(*boxes)
    costs: tuple[list[float], list[float]] = [], []
    for tick in range(_TICKS):
        rig.send("/tf", frames_message(_frames(np.sin(tick / 100)), rig.now))
        if tick % 2:
            box = boxes[tick % count]
            rig.send_markers(box._replace(pose=(box.pose[0] + 1e-5 * tick, *box.pose[1:])))
        start = time.perf_counter()
        verdict = rig.tick()
        costs[tick % 2].append(1e6 * (time.perf_counter() - start))
        assert verdict.state == "clear", verdict.causes
    return float(np.median(costs[0])), float(np.median(costs[1]))


def all_still(count: int, seconds: float) -> str:
    """Return a sentence on the real node at 30 checks a second."""
    with Rig() as rig:
        rig.frames = dict(_frames(0))
        node, flags = rig.launch(_parameters()), watch_flags(rig)
        obstacles = rig.publisher(MarkerArray, f"{NODE_NAME}/obstacles")
        obstacles.publish(markers.encode(_boxes(count)))
        rig.until(lambda: flags and not flags[-1][1])
        rig.wait(2)
        first, (used, _) = len(flags), node.usage()
        rig.wait(seconds)
        times, raised = zip(*flags[first:], strict=True)
        assert not any(raised), node.log
        share, gaps = (node.usage()[0] - used) / seconds, np.diff(times)
    return (
        f"Among {count:,}, the node makes {1 / gaps.mean():.0f} checks a second on {share:.0%} of "
        "a core."
    )


def main() -> None:
    rows = []
    for count in (6, 1000, 10_000):
        still, moving = one_moves(count)
        rows.append([f"{count:,}", f"{still:.0f}", f"{moving:.0f}"])
    header = ["Boxes around a Panda", "Tick, µs", "If one moves"]
    publish("node_obstacles", header, rows, all_still(10_000, 4))


if __name__ == "__main__":
    main()
