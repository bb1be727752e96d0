"""A Panda in an unmodelled room, before a depth camera with noise, flying pixels and delay.

Embree casts the 640 x 480 frames, which come at 30 Hz and 50 ms late. The noise is 1.5 mm at 1 m.
At each depth edge, half of the pixels on both sides land anywhere between the two surfaces.
"""

import argparse
from collections.abc import Sequence

import numpy as np

from vertex_ray_collision import Cloud, Mesh, Robot, Scene, Sensor, distance
from vertex_ray_collision.geometry.poses import IDENTITY, apply, from_rpy

from . import robots
from .camera import ROOM, TABLE, Camera, Placed, look_at, placed_links
from .reporting import publish

RATE = 30
DELAY = 0.05
CAMERA_POSE = look_at((1.3, 0.5, 1.2), (0.2, 0, 0.3))
READY = np.array([0, -0.3, 0, -2.0, 0, 1.8, 0.8])
BLOCK = Mesh.box(0.03)
WAYS = [(1, 0, 0), (0, 1, 0), (0, -1, 0), (0, 0, 1)]  # from the hand to a ball that comes at it


def joints(robot: Robot, arm: np.ndarray) -> np.ndarray:
    return np.r_[arm, np.full(len(robot.joint_names) - len(arm), 0.02)]


def swinging(robot: Robot, time: float) -> np.ndarray:
    """All joints swing, at up to 1.3 rad/s, and never repeat their pattern."""
    amplitudes = np.array([1.4, 0.45, 0.6, 0.45, 1.2, 0.6, 1.2])
    rates = np.array([0.9, 1.3, 0.71, 1.7, 1.03, 1.9, 0.83])
    return joints(robot, READY + amplitudes * np.sin(rates * time))


class CameraCell:
    """The robot, the camera, and a scene that holds only what the camera shows."""

    def __init__(self, camera: Camera, modelled_table: bool = False) -> None:
        self.robot = robots.load("Panda")
        self.scene = Scene(self.robot, self_collision=False)
        self.sensor = Sensor(self.scene, "camera")
        if modelled_table:
            self.scene.add("table", *TABLE)
        self.time, self._camera = 0.0, camera
        self._room = camera.render(CAMERA_POSE, ROOM)

    def render(self, q: np.ndarray, things: Sequence[Placed] = ()) -> np.ndarray:
        return self._camera.render(CAMERA_POSE, [*placed_links(self.robot, q), *things], self._room)

    def show(self, q: np.ndarray, depths: np.ndarray, period: float = 1 / RATE) -> None:
        """Give the sensor one frame, taken with the robot at `q`."""
        self.scene.set_joints(q)
        self.sensor.update(self._camera.points(depths), CAMERA_POSE, self.time)
        self.time += period

    def gap_to(self, point: np.ndarray) -> float:
        """How far the nearest of the sensor's balls is from a point."""
        return distance(Cloud([point]), IDENTITY, self.sensor.cloud, IDENTITY).distance


def false_alarms(cell: CameraCell, frames: int) -> int:
    """The frames after which the empty cell is in collision, with the arm already moved on."""
    alarms = 0
    for _ in range(frames):
        then, now = swinging(cell.robot, cell.time), swinging(cell.robot, cell.time + DELAY)
        cell.show(then, cell.render(then))
        alarms += cell.scene.is_colliding(now)
    return alarms


def hidden_block(cell: CameraCell, seconds: float, rate: float = RATE) -> float:
    """How far a motion stops short of a block that the arm has hidden; negative if it does not."""
    aside, hiding = (joints(cell.robot, READY + np.eye(7)[0] * turn) for turn in (0.9, -0.4))
    wrist = cell.robot.link_poses(hiding)["panda_link7"][:3, 3] + (0, 0, 0.05)
    ray = (wrist - CAMERA_POSE[:3, 3]) / np.linalg.norm(wrist - CAMERA_POSE[:3, 3])
    block = [(BLOCK, from_rpy(wrist + 0.18 * ray))]
    for q in np.linspace(aside, hiding, RATE):
        cell.show(q, cell.render(q, block))
    depths = cell.render(hiding, block)
    assert np.array_equal(depths, cell.render(hiding)), "the arm must hide all of the block"
    for _ in range(round(seconds * rate)):
        cell.show(hiding, depths, 1 / rate)

    truth = Scene(cell.robot, self_collision=False)
    truth.add("block", *block[0])
    assert not truth.is_colliding(hiding)
    gaps = []
    for goal in cell.robot.random_configurations(300, seed=0):
        if touch := truth.check_motion(hiding, goal):
            stop = cell.scene.check_motion(hiding, goal).fraction
            if stop is None or stop >= touch.fraction:
                return -1.0
            truth.set_joints(hiding + (goal - hiding) * stop)
            gaps.append(truth.clearance().distance)
    return min(gaps)


def frames_to_forget(cell: CameraCell) -> int:
    """How many frames pass until the top of a block that stood on the table is free again."""
    q, pose = joints(cell.robot, READY), from_rpy((0.55, 0.3, -0.06))
    top = apply(pose, np.array([0, 0, 0.015]))
    with_block, without = cell.render(q, [(BLOCK, pose)]), cell.render(q)
    for _ in range(10):
        cell.show(q, with_block)
    assert cell.gap_to(top) < 0.003
    frames = 0
    while cell.gap_to(top) < 0.005 and frames < 10 * RATE:
        cell.show(q, without)
        frames += 1
    return frames


def gap_at_alarm(cell: CameraCell, speed: float, way: Sequence[float]) -> float:
    """How far from the still arm an 8 cm ball truly is when its approach is reported."""
    q, ball = joints(cell.robot, READY), Mesh.sphere(0.04)
    hand = cell.robot.link_poses(q)["panda_link7"][:3, 3]
    truth = Scene(cell.robot, self_collision=False)
    truth.set_joints(q)

    def ball_at(time: float) -> np.ndarray:
        return from_rpy(hand + np.array(way) * (0.3 - speed * time))

    truth.add("ball", ball)
    while True:
        truth.set_pose("ball", ball_at(cell.time + DELAY))
        cell.show(q, cell.render(q, [(ball, ball_at(cell.time))]))
        if cell.scene.is_colliding(q) or truth.check():
            return truth.clearance().distance


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, default=500)
    frames, camera = parser.parse_args().frames, Camera()
    alarms = false_alarms(CameraCell(camera), frames)
    to_block = hidden_block(CameraCell(camera), 60, rate=0.5)
    to_ball = min(gap_at_alarm(CameraCell(camera), 0.5, way) for way in WAYS)
    rows = [
        ["False alarms", f"{alarms} of {frames:,}"],
        ["Least gap to a block hidden for a minute", f"{1000 * to_block:.0f} mm"],
        ["Least gap to a ball reported at 0.5 m/s", f"{1000 * to_ball:.0f} mm"],
        ["Frames until a removed block is gone", frames_to_forget(CameraCell(camera))],
    ]
    publish("sensor_accuracy", ["Flying pixels", "Result"], rows)


if __name__ == "__main__":
    main()
