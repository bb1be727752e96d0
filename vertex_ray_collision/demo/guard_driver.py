"""Stands in for all around the guard: a commander, a forward controller, a robot and a camera."""

import array
import time
from collections.abc import Callable

import numpy as np
from geometry_msgs.msg import TwistStamped
from sensor_msgs.msg import CameraInfo, Image, JointState
from std_msgs.msg import Float64MultiArray, Header

from ..values import Floats
from .driver import GUARD, RATE, GuardedDriver
from .guarded_cell import GuardedCell, careless_command, servos

_CAMERA_RATE = 5.0


class OneArmDriver(GuardedDriver):
    """The node of the scene `guard`. Its commander waits until the guard is ready.

    Args:
        hand_velocity: Gives the velocity that is wanted of the hand, in place of the commander.
    """

    def __init__(self, hand_velocity: Callable[[], Floats] | None = None) -> None:
        super().__init__()
        self._cell, self._controller = GuardedCell(), servos()
        self._hand_velocity = hand_velocity
        self._states = self.create_publisher(JointState, "joint_states", 10)
        self._commands = self.create_publisher(Float64MultiArray, f"{GUARD}/command", 10)
        self._twists = self.create_publisher(TwistStamped, f"{GUARD}/twist", 10)
        self._images = self.create_publisher(Image, "camera/depth", 2)
        self._info = self.create_publisher(CameraInfo, "camera/camera_info", 2)
        self.create_subscription(Float64MultiArray, f"{GUARD}/safe_command", self._on_output, 1)
        self.create_timer(1 / RATE, self._move)
        self.create_timer(1 / _CAMERA_RATE, self._look)

    def _on_output(self, message: Float64MultiArray) -> None:
        self._controller.command(np.array(message.data), time.monotonic())

    def _move(self) -> None:
        q, header = self._publish_robot()
        self.nearest = min(self.nearest, self._cell.clearance(q))
        names = self._cell.robot.joint_names
        self._states.publish(JointState(header=header, name=names, position=q.tolist()))
        is_on = self._start is not None
        if self._hand_velocity:
            twist = TwistStamped(header=header)
            linear = twist.twist.linear
            linear.x, linear.y, linear.z = (self._hand_velocity() * is_on).tolist()
            self._twists.publish(twist)
        else:
            wanted = careless_command(q, self.elapsed) * is_on
            self._commands.publish(Float64MultiArray(data=wanted.tolist()))

    def _publish_robot(self) -> tuple[Floats, Header]:
        q, stamp = self._controller.advance(time.monotonic()), self.get_clock().now().to_msg()
        self._publish_frames(self._cell.frames(q), stamp)
        return q, Header(stamp=stamp)

    def _look(self) -> None:
        q, header = self._publish_robot()
        camera, header.frame_id = self._cell.camera, "camera"
        size = {"header": header, "width": camera.width, "height": camera.height}
        f, (x, y) = camera.focal, camera.center.tolist()
        k = [f, 0.0, x, 0.0, f, y, 0.0, 0.0, 1.0]
        p = [f, 0.0, x, 0.0, 0.0, f, y, 0.0, 0.0, 0.0, 1.0, 0.0]
        self._info.publish(CameraInfo(k=k, p=p, **size))
        data = array.array("B", self._cell.depths(q).astype("<f4").tobytes())
        self._images.publish(Image(encoding="32FC1", step=4 * camera.width, data=data, **size))
