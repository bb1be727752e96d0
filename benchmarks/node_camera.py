"""The node with a 640 x 480 depth camera at 30 Hz: the Panda swings, and is checked at 100 Hz."""

import argparse
import os
import time
from pathlib import Path
from typing import Any

import numpy as np
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Bool

from tools.monitor_rig import frames_message, joint_frames
from tools.rig import Rig
from tools.sensor_messages import camera_info_message, depth_message
from vertex_ray_collision.settings.params_file import NODE_NAME
from vertex_ray_collision.wire.cdr import HEADER_SIZE, SECOND

from . import robots
from .camera import ROOM, Camera, placed_links
from .node_traffic import CHECK_RATE, MARK, restamped
from .reporting import machine, table
from .sensor_accuracy import CAMERA_POSE, DELAY, RATE, swinging

_TRANSFORMS_PER_FRAME = 4
_PROFILE = Path(__file__).parents[1] / "config" / "large_frames.xml"
_PROFILE_VARIABLE = "FASTDDS_DEFAULT_PROFILES_FILE"
_FRAMES = 30  # played forwards and backwards


class Footage:
    """The camera's images, and the robot's frames at four times that rate."""

    def __init__(self) -> None:
        self.robot, camera = robots.load("Panda"), Camera()
        room = camera.render(CAMERA_POSE, ROOM)
        self.info = camera_info_message(camera.width, camera.height, camera.focal, "optical")
        self.images, self.frames = [], []
        for step in range(_FRAMES * _TRANSFORMS_PER_FRAME + 1):
            q = swinging(self.robot, step / _TRANSFORMS_PER_FRAME / RATE)
            self.frames.append(frames_message(joint_frames(self.robot, q), MARK))
            if step % _TRANSFORMS_PER_FRAME == 0:
                depths = camera.render(CAMERA_POSE, placed_links(self.robot, q), room)
                self.images.append(depth_message(camera.measure(depths), "optical", MARK))
        self._step = 0

    def play(self, rig: Rig, cameras: tuple[Any, Any] | None, seconds: float) -> None:
        """Send TF on time, and each image `DELAY` after it was taken."""
        rate, last = RATE * _TRANSFORMS_PER_FRAME, len(self.frames) - 1
        start, taken = time.perf_counter(), []
        for count in range(1, int(seconds * rate) + 1):
            self._step += 1
            index, stamp = last - abs(self._step % (2 * last) - last), rig.now()
            rig.tf.publish(restamped(self.frames[index], stamp))
            if cameras and index % _TRANSFORMS_PER_FRAME == 0:
                taken.append((stamp, self.images[index // _TRANSFORMS_PER_FRAME]))
            if cameras and taken and stamp - taken[0][0] >= DELAY * SECOND:
                then, image = taken.pop(0)
                cameras[0].publish(self.info)
                cameras[1].publish(restamped(image, then))
            rig.wait(max(start + count / rate - time.perf_counter(), 1e-5))


def measure(footage: Footage, with_camera: bool, seconds: float) -> list[str]:
    parameters = {
        "rate": CHECK_RATE,
        "robot_description": str(robots.URDFS["Panda"]),
        "package_paths": [str(robots.SHARE)],
        "self_collision": False,
    }
    if with_camera:
        parameters["sensors"] = {"camera": {"topic": "camera/depth", "type": "depth"}}
    flags: list[tuple[float, int]] = []
    os.environ[_PROFILE_VARIABLE] = str(_PROFILE)
    with Rig() as rig:
        del os.environ[_PROFILE_VARIABLE]  # only the sender needs it
        node = rig.launch(parameters)

        def note(message: bytes, info: Any) -> None:
            flags.append((info["source_timestamp"] / SECOND, message[HEADER_SIZE]))

        rig.node.create_subscription(Bool, f"{NODE_NAME}/in_collision", note, 100, raw=True)
        rig.tf_static.publish(frames_message({"optical": (footage.robot.root, CAMERA_POSE)}, 0))
        cameras = (
            rig.node.create_publisher(CameraInfo, "camera/camera_info", qos_profile_sensor_data),
            rig.node.create_publisher(Image, "camera/depth", 5),
        )
        rig.until(lambda: flags)
        footage.play(rig, cameras if with_camera else None, 6 if with_camera else 1)
        count, (used, _), start = len(flags), node.usage(), time.perf_counter()
        footage.play(rig, cameras if with_camera else None, seconds)
        took = time.perf_counter() - start
        share, memory = (node.usage()[0] - used) / took, node.usage()[1]
    times, alarms = np.array(flags[count:]).T
    return [
        f"640 x 480 at {RATE * seconds / took:.0f} Hz" if with_camera else "none",
        f"{1 / np.diff(times).mean():.1f}",
        "{:.1f} / {:.1f}".format(*1e3 * np.percentile(np.diff(times), [99, 100])),
        f"{alarms.sum():.0f}",
        f"{share:.0%}",
        f"{memory:.0f}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=8)
    seconds, footage = parser.parse_args().seconds, Footage()
    header = [
        "Camera",
        "Checks a second",
        "Interval, ms: 99th / longest",
        "Not clear",
        "Share of a core",
        "Resident MB",
    ]
    rows = [measure(footage, with_camera, seconds) for with_camera in (False, True)]
    print(machine(), table(header, rows), sep="\n\n")


if __name__ == "__main__":
    main()
