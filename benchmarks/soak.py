"""A healthy but busy system for ten minutes: the node must never say unknown, nor grow.

The demo arm moves while ten obstacles a second come and go in ever-new frames, a mesh of 4,800
triangles changes as often, and a localiser dates its transforms ahead. The memory leaves out the
pages of files, which Linux drops and so would hide a leak.
"""

import argparse
import itertools
import time
from collections import Counter

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from sensor_msgs.msg import PointCloud2
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import MarkerArray

from tools.monitor_rig import frames_message
from tools.rig import Rig
from vertex_ray_collision import Mesh
from vertex_ray_collision.demo import scenes
from vertex_ray_collision.geometry.poses import IDENTITY, from_rpy
from vertex_ray_collision.settings.params_file import NODE_NAME
from vertex_ray_collision.wire import markers
from vertex_ray_collision.wire.cdr import SECOND
from vertex_ray_collision.wire.markers import Action, Kind, Marker

from .reporting import megabytes, publish

_ALIVE = 10  # obstacles at a time
_IDS = 100  # they are used in turn, since the middleware keeps memory for each new topic name
_REPORTS = 0.1, 0.25, 0.5, 0.75, 1  # shares of the run
_PRIMITIVES = Kind.CUBE, Kind.SPHERE, Kind.CYLINDER


def _state_of(message: DiagnosticArray) -> str:
    """Return a status's state or, also beside a collision, its last cause of unknown."""
    summary, last = message.status[0], message.status[-1]
    return summary.message if last.level != last.STALE else f"{last.name}: {last.message}"


def _markers(number: int, random: np.random.Generator) -> bytes:
    """One obstacle comes and one goes, a mesh moves, and 400 boxes change their shape."""
    size = tuple(random.uniform(0.1, 0.3, 3))
    added = Marker("seen", number % _IDS, f"tag{number}", _PRIMITIVES[number % 3], scale=size)
    gone = Marker("seen", (number - _ALIVE) % _IDS, "", action=Action.DELETE)
    pose = (*random.uniform(-0.7, 0.7, 3), 0, 0, 0, 1)
    ring = str(scenes.DATA / "ring.stl")
    moved = Marker("ring", 0, "map", Kind.MESH_RESOURCE, pose=pose, mesh_resource=ring)
    box = Mesh.box(0.02)
    corners = box.vertices[box.faces].reshape(1, -1, 3) + random.uniform(1, 2, (400, 1, 3))
    boxes = Marker("boxes", 0, "map", Kind.TRIANGLE_LIST, points=corners.reshape(-1, 3))
    return markers.encode([added, gone, moved, boxes])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=10)
    minutes = parser.parse_args().minutes
    due = [60 * minutes * share for share in _REPORTS]
    scene, random, states = scenes.make("arm"), np.random.default_rng(0), Counter[str]()
    with Rig() as rig:
        node = rig.launch(scene.parameters | {"swept": True})
        for topic, kind in {"markers": MarkerArray, "hit_points": PointCloud2}.items():
            rig.node.create_subscription(kind, f"{NODE_NAME}/{topic}", lambda _: None, 10, raw=True)
        rig.node.create_subscription(
            DiagnosticArray, f"{NODE_NAME}/status", lambda m: states.update([_state_of(m)]), 100
        )
        obstacles = rig.publisher(MarkerArray, f"{NODE_NAME}/obstacles")
        tracker, localiser = (rig.publisher(TFMessage, "tf") for _ in range(2))
        start, rows, warm = time.monotonic(), [], False
        for number in itertools.count():
            elapsed = time.monotonic() - start
            rig.frames |= {link: ("world", pose) for link, pose in scene.frames(elapsed).items()}
            tags = range(max(number - _ALIVE - 3, 0), number + 3)  # ever-new frames
            places = {f"tag{n}": ("map", from_rpy(0.7 * np.sin([n, 2 * n, 3 * n]))) for n in tags}
            tracker.publish(frames_message(places, rig.now() - int(random.integers(SECOND // 20))))
            if number % 2:
                ahead = rig.now() + 9 * SECOND // 10
                localiser.publish(frames_message({"world": ("map", IDENTITY)}, ahead))
            obstacles.publish(_markers(number, random))
            rig.wait(random.uniform(0.07, 0.11))
            if elapsed > 5 and not warm:
                warm = True
                states.clear()
            if elapsed >= due[len(rows)]:
                assert node.popen.poll() is None, node.log
                assert "could not" not in node.log, node.log
                unknown = states.total() - states["clear"] - states["collision"]
                statuses = f"{unknown} of {states.total():,}"
                memory = f"{megabytes('RssAnon', node.popen.pid):.1f}"
                rows.append([f"{elapsed / 60:.1f}", f"{number:,}", statuses, memory])
                if len(rows) == len(due):
                    break
    publish("soak", ["Minute", "Obstacles", "Statuses unknown", "Anonymous MB"], rows)
    for state in [state for state in states if state not in ("clear", "collision")][:5]:
        print(state)


if __name__ == "__main__":
    main()
