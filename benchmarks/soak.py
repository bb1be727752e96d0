"""The node's memory while obstacles come and go under ever-new names, in ever-new frames."""

import argparse
import itertools
import re
import time
from pathlib import Path

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from sensor_msgs.msg import PointCloud2
from visualization_msgs.msg import MarkerArray

from tools.rig import Rig
from vertex_ray_collision.demo import scenes
from vertex_ray_collision.geometry.poses import from_rpy
from vertex_ray_collision.wire import markers
from vertex_ray_collision.wire.markers import Action, Kind, Marker

from .timing import table

_ALIVE = 10  # obstacles at a time
_NODE = "vertex_ray_collision"


def _own_megabytes(pid: int) -> float:
    """Resident memory without the pages of files, which the kernel drops and would hide a leak."""
    return int(re.findall(r"RssAnon:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=int, default=10)
    minutes, scene, random = (
        parser.parse_args().minutes,
        scenes.make("arm"),
        np.random.default_rng(0),
    )
    kinds = itertools.cycle([Kind.CUBE, Kind.SPHERE, Kind.CYLINDER, Kind.MESH_RESOURCE])
    with Rig() as rig:
        node = rig.launch(scene.parameters | {"swept": True})
        for topic, kind in {
            "status": DiagnosticArray,
            "markers": MarkerArray,
            "hit_points": PointCloud2,
        }.items():
            rig.node.create_subscription(kind, f"{_NODE}/{topic}", lambda _: None, 10, raw=True)
        obstacles = rig.publisher(MarkerArray, f"{_NODE}/obstacles")
        start, rows = time.monotonic(), []
        for number in itertools.count():
            elapsed = time.monotonic() - start
            rig.frames |= {link: ("world", pose) for link, pose in scene.frames(elapsed).items()}
            rig.frames[f"tag{number}"] = "world", from_rpy(random.uniform(-0.7, 0.7, 3))
            rig.frames.pop(f"tag{number - _ALIVE}", None)
            added = Marker(
                "seen",
                number,
                f"tag{number}",
                next(kinds),
                scale=tuple(random.uniform(0.1, 0.3, 3)),
            )
            gone = Marker("seen", number - _ALIVE, "", action=Action.DELETE)
            obstacles.publish(
                markers.encode([added._replace(mesh_resource=str(scenes.DATA / "ring.stl")), gone])
            )
            rig.wait(0.1)
            if elapsed >= 60 * (len(rows) + 1):
                assert node.popen.poll() is None, node.log
                assert "could not" not in node.log, node.log
                rows.append([len(rows) + 1, number, f"{_own_megabytes(node.popen.pid):.1f}"])
                if len(rows) == minutes:
                    break
    print(table(["Minute", "Obstacles and frames so far", "Anonymous MB"], rows))


if __name__ == "__main__":
    main()
