"""Histories of a camera that watches the moving robot, and a box that nobody has modelled."""

import math
from typing import Any

import numpy as np

from vertex_ray_collision import Mesh
from vertex_ray_collision.demo.camera import DepthCamera
from vertex_ray_collision.geometry.poses import from_rpy

from ..monitor_rig import MonitorRig
from ..sensor_messages import camera_info_message, cloud_message, depth_message
from .history import LATENCY, History, robot
from .terms import MILLISECOND

_TOPIC, _INFO = "/camera/frames", "/camera/camera_info"
_PERIOD, _TIMEOUT, _LONGEST_DELAY, _LONGEST_LEAD = 100, 500, 900, 2000
_ROBOT, _BOX = Mesh.box(0.1), Mesh.box((0.3, 0.15, 0.1))


class _Camera(DepthCamera):
    """A pixel is 1 cm wide at the robot."""

    width, height, focal = 48, 48, 100.0
    background = 1.3


class SensorHistory(History):
    """The box is put against the side of the robot, which slides to and fro along it."""

    TICKS = (50, 100)

    def __init__(self, seed: int, tell: Any = None) -> None:
        self._type = "depth" if seed % 2 else "cloud"
        super().__init__(seed, tell)
        self._camera = _Camera(np.array([0.0, 0.049, 1.05]), np.array([0.0, 0.05, 0.0]))
        self._driver = "camera"
        self.list_publishers(_TOPIC, self._driver)
        self.tell(f"a sensor of the type {self._type}")

    def possible_faults(self) -> list[str]:
        return [
            *("dead", "dropped", "delayed", "damaged", "blank", "stuck", "ahead", "behind"),
            *("in millimetres", "rival", "no pose", "slow loader", "node restarted", "killed"),
        ]

    def make_rig(self) -> MonitorRig:
        sensors = {"camera": {"topic": _TOPIC, "type": self._type}}
        return MonitorRig({"robot_description": robot(), "sensors": sensors}, live=True)

    def bound(self) -> int:
        """A frame counts until `timeout` after its stamp, which a clock may have put ahead."""
        if not self.faults:
            return _PERIOD + LATENCY + 2 * self.tick
        lead = _LONGEST_LEAD * self.faults["ahead"].size if "ahead" in self.faults else 0
        return _TIMEOUT + self.tick + round(lead)

    def act(self) -> None:
        self.rig.frames = {"cube": ("rail", self._robot_at(self.time))}
        if not self.has("no pose"):
            self.rig.frames["camera"] = "rail", self._camera.pose
        self._list_drivers()
        if not self.is_due(_PERIOD) or self.has("dead") or self.has("killed"):
            return
        if self._type == "depth":
            camera = self._camera
            info = camera_info_message(camera.width, camera.height, camera.focal, "camera")
            self.send(_INFO, "camera", info)
        taken = self.faults["stuck"].start if self.has("stuck") else self.time
        data = self._frame(taken, self.start <= taken < self.end)
        if self.has("damaged"):
            data = data[: self.chance.randrange(len(data))]
        lost = self.chance.random() < self.size("dropped")
        self.send(_TOPIC, self._driver, data, _LONGEST_DELAY * self.size("delayed"), lost)
        if self.has("rival"):  # it watches another cell
            self.send(_TOPIC, "rival", self._frame(self.time + 1, shows_box=False))

    def _list_drivers(self) -> None:
        """The graph goes on listing a killed driver. One that was not missed counts as a rival."""
        if self.begins("rival") or self.ends("rival"):
            self.list_publishers(_TOPIC, self._driver, *["rival"] * self.has("rival"))
        if self.ends("killed"):
            self._driver = "restarted camera"
            was_missed = self.time - self.faults["killed"].start > _TIMEOUT + _LONGEST_DELAY
            is_listed = was_missed and "node restarted" not in self.faults
            self.list_publishers(_TOPIC, self._driver, *["camera"] * is_listed)

    def _robot_at(self, time: int) -> np.ndarray:
        return from_rpy((0.1 * math.sin(time / 300), 0, 0))

    def _frame(self, taken: int, shows_box: bool) -> bytes:
        placed = [(_ROBOT, self._robot_at(taken)), *[(_BOX, from_rpy((0, 0.125, 0)))] * shows_box]
        depths = self._camera.render(placed)
        depths += np.random.default_rng(taken).normal(0, 0.001, depths.shape)
        if self.has("blank"):
            depths[:] = np.nan
        skew = _LONGEST_LEAD * self.size("ahead") - 1000 * self.size("behind")
        stamp = self.rig.now + round(self.tick + taken - self.time + skew) * MILLISECOND
        if self._type == "depth":
            return depth_message(depths, "camera", stamp)
        scale = 1000 if self.has("in millimetres") else 1
        return cloud_message(scale * self._camera.points(depths), "camera", stamp)
