"""The node with a 640 x 480 depth camera at 30 Hz: the Panda swings, and is checked at 100 Hz.

Nothing in the room is modelled. The guard runs at 250 Hz and gets no commands. A frame's intake is
from its bytes to its cloud, shadow and moving things. Its age is from when it is sent to the first
of the guard's cycles that has it, so it includes DDS and half a cycle, and any wait for the
intake of the frame before. Both are medians.
"""

import argparse
import os
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import CameraInfo, Image, JointState
from std_msgs.msg import Bool, Float64MultiArray

from tools.monitor_rig import frames_message, joint_frames
from tools.rig import Rig
from tools.sensor_messages import camera_info_message, depth_message
from vertex_ray_collision.settings.params_file import NODE_NAME
from vertex_ray_collision.wire.cdr import HEADER_SIZE, SECOND
from vertex_ray_collision.wire.joints import encode_state

from . import robots, timed_node
from .camera import ROOM, Camera, placed_links
from .node_traffic import CHECK_RATE, MARK, restamped
from .reporting import publish
from .sensor_accuracy import CAMERA_POSE, DELAY, RATE, swinging
from .timed_node import TAKEN, USED

_TRANSFORMS_PER_FRAME = 4
_PROFILE = Path(__file__).parents[1] / "config" / "large_frames.xml"
_PROFILE_VARIABLE = "FASTDDS_DEFAULT_PROFILES_FILE"
_FRAMES = 30  # played forwards and backwards
_GUARD_RATE = 250.0
_WARM_UP = 3.0  # seconds


class Footage:
    """The camera's images, and the robot's frames and joint states at four times that rate."""

    def __init__(self) -> None:
        self.robot, camera = robots.load("Panda"), Camera()
        room = camera.render(CAMERA_POSE, ROOM)
        self.info = camera_info_message(camera.width, camera.height, camera.focal, "optical")
        self.images, self.frames, self.states = [], [], []
        for step in range(_FRAMES * _TRANSFORMS_PER_FRAME + 1):
            q = swinging(self.robot, step / _TRANSFORMS_PER_FRAME / RATE)
            self.frames.append(frames_message(joint_frames(self.robot, q), MARK))
            self.states.append(encode_state(self.robot.joint_names, MARK, q, 0 * q))
            if step % _TRANSFORMS_PER_FRAME == 0:
                depths = camera.render(CAMERA_POSE, placed_links(self.robot, q), room)
                self.images.append(depth_message(camera.measure(depths), "optical", MARK))


class Player:
    """Sends TF and joint states on time, and each image `DELAY` after it was taken.

    Attributes:
        sent: When each image went out, by its stamp.
    """

    def __init__(self, rig: Rig, footage: Footage) -> None:
        self._rig, self._footage, publisher = rig, footage, rig.node.create_publisher
        self._info = publisher(CameraInfo, "camera/camera_info", qos_profile_sensor_data)
        self._images = publisher(Image, "camera/depth", 5)
        self._states = publisher(JointState, "joint_states", 10)
        self._step, self._taken = 0, list[tuple[int, bytes]]()
        self.sent: dict[int, int] = {}

    def play(self, seconds: float) -> None:
        rig, footage = self._rig, self._footage
        rate, last = RATE * _TRANSFORMS_PER_FRAME, len(footage.frames) - 1
        start = time.perf_counter()
        for count in range(1, int(seconds * rate) + 1):
            self._step += 1
            index, stamp = last - abs(self._step % (2 * last) - last), rig.now()
            rig.tf.publish(restamped(footage.frames[index], stamp))
            self._states.publish(restamped(footage.states[index], stamp))
            if index % _TRANSFORMS_PER_FRAME == 0:
                self._taken.append((stamp, footage.images[index // _TRANSFORMS_PER_FRAME]))
            if self._taken and stamp - self._taken[0][0] >= DELAY * SECOND:
                self._send_image(*self._taken.pop(0))
            rig.wait(max(start + count / rate - time.perf_counter(), 1e-5))

    def _send_image(self, stamp: int, image: bytes) -> None:
        message = restamped(image, stamp)
        self._info.publish(self._footage.info)
        self.sent[stamp] = self._rig.now()
        self._images.publish(message)


def measure(footage: Footage, parts: dict[str, Any], seconds: float) -> list[str]:
    parameters = {
        "rate": CHECK_RATE,
        "robot_description": str(robots.URDFS["Panda"]),
        "package_paths": [str(robots.SHARE)],
        "self_collision": False,
        **parts,
    }
    flags: list[tuple[float, int]] = []
    os.environ[_PROFILE_VARIABLE] = str(_PROFILE)
    with Rig() as rig:
        del os.environ[_PROFILE_VARIABLE]  # only the sender needs it
        node = rig.launch(parameters, program=[sys.executable, "-m", timed_node.__name__])

        def note(message: bytes, info: Any) -> None:
            flags.append((info["source_timestamp"] / SECOND, message[HEADER_SIZE]))

        rig.node.create_subscription(Bool, f"{NODE_NAME}/in_collision", note, 100, raw=True)
        rig.watch(Float64MultiArray, f"{NODE_NAME}/guard/safe_command", raw=True)
        rig.tf_static.publish(frames_message({"optical": (footage.robot.root, CAMERA_POSE)}, 0))
        player = Player(rig, footage)
        rig.until(lambda: flags)
        player.play(_WARM_UP)
        flags.clear()
        player.sent.clear()
        (busy, _), start = node.usage(), time.perf_counter()
        player.play(seconds)
        share = (node.usage()[0] - busy) / (time.perf_counter() - start)
        times, alarms = np.array(flags).T
        assert not alarms.any(), f"{alarms.sum():.0f} were not clear\n{node.log}"
        taken, used = (timed_node.reported(node.log, it) for it in (TAKEN, USED))
    intakes = [taken[stamp] for stamp in player.sent if stamp in taken]
    ages = [used[stamp] - sent for stamp, sent in player.sent.items() if stamp in used]
    medians = (f"{1e3 * np.median(it) / SECOND:.1f}" if it else "" for it in (intakes, ages))
    gap = 1e3 * np.percentile(np.diff(times), 99)
    return [f"{share:.0%}", f"{gap:.1f}", f"{len(intakes) / seconds:.0f}", *medians]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=3)
    seconds, footage = parser.parse_args().seconds, Footage()
    camera = {"topic": "camera/depth", "type": "depth"}
    guard = {"joints": footage.robot.joint_names, "max_acceleration": 15.0, "rate": _GUARD_RATE}
    cases = {
        "a camera": {"sensors": {"camera": camera}},
        "and a guard": {"sensors": {"camera": camera}, "guard": guard},
        "and `range: 1.6`": {"sensors": {"camera": {**camera, "range": 1.6}}, "guard": guard},
    }
    header = ["The node with", "Share of a core", "Between checks, ms: 99th", "Frames a second"]
    rows = [[name, *measure(footage, parts, seconds)] for name, parts in cases.items()]
    publish("node_camera", [*header, "Intake, ms", "Age at the guard, ms"], rows)


if __name__ == "__main__":
    main()
