"""Takes the README's picture: the demo's markers, drawn by Debian's RViz (ROS 1) under Xvfb.

Needs the Debian packages rviz, xvfb, python3-rospy, python3-rosmaster, python3-visualization-msgs
and libgl1-mesa-dri. Options that it does not know go to the demo.
"""

import argparse
import contextlib
import json
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from operator import attrgetter
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from PIL import Image, ImageGrab
from rclpy.serialization import deserialize_message
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import Marker, MarkerArray

from vertex_ray_collision.geometry import poses
from vertex_ray_collision.wire.transforms import Decoder

from .rig import Rig

WIDTH, HEIGHT = 1000, 680
_BORDER = 40  # pixels of window frame cut off each side
Picture = list[dict[str, Any]]


def record(demo_options: list[str]) -> list[Picture]:
    """What is on the screen after each marker message of one round, in the frame `world`."""
    heard: list[tuple[bytes, list[bytes]]] = []
    with Rig() as rig:
        frames = rig.watch(TFMessage, "tf", raw=True)
        topic = "vertex_ray_collision/markers"
        rig.node.create_subscription(
            MarkerArray, topic, lambda m: heard.append((m, frames[-1:])), 100, raw=True
        )
        demo = rig.run(
            [
                sys.executable,
                "-m",
                "vertex_ray_collision.demo.main",
                *demo_options,
                *rig.ros_arguments(),
            ]
        )
        rig.until(lambda: demo.popen.poll() is not None, timeout=90)
        print(demo.log)

    pictures, shown = [], {}
    for message, latest in heard:
        shown |= {(m.ns, m.id): m for m in deserialize_message(message, MarkerArray).markers}
        for names, _, values, *_ in map(Decoder().decode, latest):
            world = dict(zip(names.children, poses.from_quaternions(values), strict=True))
            world["world"] = poses.IDENTITY
            pictures.append(
                [_placed(m, world[m.header.frame_id]) for m in shown.values() if not m.action]
            )
    return [picture for picture in pictures if not any("unknown" in m["text"] for m in picture)]


def _placed(marker: Marker, frame: np.ndarray) -> dict[str, Any]:
    xyz, rgba = attrgetter(*"xyz"), attrgetter(*"rgba")
    row = [*xyz(marker.pose.position), *attrgetter(*"xyzw")(marker.pose.orientation)]
    pose = frame @ poses.from_quaternions(np.array([row]))[0]
    return {
        **{key: getattr(marker, key) for key in ("ns", "id", "type", "text")},
        "pose": [*pose[:3, 3], *poses.to_quaternion(pose)],
        "scale": xyz(marker.scale),
        "color": rgba(marker.color),
        "points": list(map(xyz, marker.points)),
        "colors": list(map(rgba, marker.colors)),
    }


def _config(distance: float) -> str:
    """The view of config/collision.rviz, from nearer."""
    ours = yaml.safe_load((Path(__file__).parents[1] / "config/collision.rviz").read_text())
    manager = ours["Visualization Manager"]
    displays = [
        manager["Displays"][0] | {"Class": "rviz/Grid"},
        {
            "Class": "rviz/MarkerArray",
            "Name": "Markers",
            "Enabled": True,
            "Marker Topic": "markers",
        },
    ]
    view = manager["Views"]["Current"] | {"Class": "rviz/Orbit", "Distance": distance}
    manager |= {
        "Displays": displays,
        "Views": {"Current": view},
        "Tools": [{"Class": "rviz/MoveCamera"}],
    }
    window = {"X": 0, "Y": 0, "Width": WIDTH, "Height": HEIGHT}
    return yaml.safe_dump(
        {"Panels": [], "Visualization Manager": manager, "Window Geometry": window}
    )


@contextlib.contextmanager
def _running(command: list[str], environment: dict[str, str]) -> Iterator[subprocess.Popen[str]]:
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env=environment, text=True, **pipes) as process:
        try:
            yield process
        finally:
            # Xvfb must remove its lock; ROS 1 programs are slow to end when asked.
            process.send_signal(signal.SIGTERM if command[0] == "Xvfb" else signal.SIGKILL)


def draw(pictures: list[Picture], distance: float, folder: Path) -> list[Image.Image]:
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = str(free.getsockname()[1])
    environment = {
        "PATH": os.defpath,
        "HOME": str(folder),
        "ROS_IP": "127.0.0.1",
        "ROS_MASTER_URI": f"http://127.0.0.1:{port}",
        "LIBGL_ALWAYS_SOFTWARE": "1",
    }
    (folder / "view.rviz").write_text(_config(distance))
    with contextlib.ExitStack() as stack:

        def start(*command: str) -> subprocess.Popen[str]:
            return stack.enter_context(_running(list(command), environment))

        screen = start(
            "Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", f"{WIDTH}x{HEIGHT}x24"
        )
        environment["DISPLAY"] = f":{screen.stdout.readline().strip()}"
        start("rosmaster", "--core", "-p", port)
        time.sleep(2)
        start("rviz", "--splash-screen", "", "-d", str(folder / "view.rviz"))
        relay = start("/usr/bin/python3", str(Path(__file__).with_name("ros1_relay.py")))
        time.sleep(8)
        images = []
        for picture in pictures:
            print(json.dumps(picture), file=relay.stdin, flush=True)
            time.sleep(0.7)
            area = _BORDER, 2 * _BORDER, WIDTH - _BORDER, HEIGHT - _BORDER
            images.append(ImageGrab.grab(area, xdisplay=environment["DISPLAY"]))
    return images


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--output", type=Path, default=Path("docs/images/demo.gif"), help=".gif or .png"
    )
    parser.add_argument("--distance", type=float, default=1.9, help="of the camera, in metres")
    options, demo_options = parser.parse_known_args()
    pictures = record(demo_options)[::2]
    if options.output.suffix == ".png":  # the moment with the most hits
        pictures = [
            max(pictures, key=lambda p: sum(len(m["points"]) for m in p if m["ns"] == "hit_points"))
        ]
    folder = Path("build/picture").absolute()
    folder.mkdir(parents=True, exist_ok=True)
    first, *rest = draw(pictures, options.distance, folder)
    options.output.parent.mkdir(parents=True, exist_ok=True)
    first.save(
        options.output,
        **({"save_all": True, "append_images": rest, "duration": 200, "loop": 0} if rest else {}),
    )


if __name__ == "__main__":
    main()
