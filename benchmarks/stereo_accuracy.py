"""A Panda in MuJoCo before a stereo camera of 640 x 480, with OpenCV's matcher. Needs OpenGL.

The calibration is off by 5 mm and 0.5 degrees, and each frame is 50 ms late.
"""

import argparse

import numpy as np

from vertex_ray_collision import Guard, Mesh, Scene, Sensor, VertexRayError
from vertex_ray_collision.geometry.poses import from_rpy

from . import robots
from .mujoco_cell import CAMERAS, TABLE, Box, PandaCell
from .reporting import table
from .sensor_accuracy import DELAY, swinging
from .stereo import miscalibration

_AWAY = (0, 0, -2.0)
_LINKS = ["panda_link4", "panda_link5", "panda_link7", "panda_hand"]


class Trial:
    """The table is modelled, and a block of this side is not."""

    def __init__(self, seed: int, side: float = 0.03, camera: str = "fixed") -> None:
        self.random, self.robot = np.random.default_rng(seed), robots.load("Panda")
        self.cell = PandaCell({"block": Box((side,) * 3, _AWAY)}, (640, 480), seed)
        self.scene = Scene(self.robot, self_collision=False)
        self.scene.add("table", Mesh.box(TABLE.size), from_rpy(TABLE.centre))
        self.scene.ignore("panda_link0", "table")
        self._sensor = Sensor(self.scene, camera)
        self._camera, self._error = camera, miscalibration(self.random)

    def show(self, q: np.ndarray, depths: np.ndarray, time: float) -> None:
        link, link_from_camera, *_ = CAMERAS[self._camera]
        pose = self.robot.link_poses(q)[link] @ link_from_camera @ self._error
        self.scene.set_joints(q)
        self._sensor.update(self.cell.matchers[self._camera].rays * depths[..., None], pose, time)

    def place_near_arm(self, q: np.ndarray) -> np.ndarray:
        return self.robot.link_poses(q)[self.random.choice(_LINKS)][:3, 3]


def false_alarms(seed: int, frames: int, camera: str) -> int:
    """The frames, at 15 Hz, that are refused or leave the empty cell in collision."""
    trial, alarms = Trial(seed, camera=camera), 0
    for time in 100 * seed + np.arange(frames) / 15:
        trial.cell.set_joints(q := swinging(trial.robot, time))
        try:
            trial.show(q, trial.cell.stereo(camera), time)
            alarms += trial.scene.is_colliding(swinging(trial.robot, time + DELAY))
        except VertexRayError:
            alarms += 1
    return alarms


def least_gap_to_block(seed: int) -> float:
    """The guard follows the swinging arm, in whose way a 3 cm block hangs. Frames come at 10 Hz."""
    trial = Trial(seed)
    cell, robot = trial.cell, trial.robot
    while True:
        start = trial.random.uniform(0, 100)
        cell.set_joints(swinging(robot, start))
        cell.move("block", trial.place_near_arm(swinging(robot, start + 1)))
        if cell.gap("block") > 0.1 and cell.is_in_view("fixed", "block"):
            break
    guard, gaps = Guard(trial.scene, max_acceleration=5.0, timeout=60), []
    trial.show(cell.q, cell.stereo("fixed"), 0)
    for step in range(80):
        if step % 4 == 0:
            taken = cell.q, cell.stereo("fixed"), step * DELAY / 2
        elif step % 4 == 2:
            trial.show(*taken)
        target = swinging(robot, start + min(step * DELAY / 2, 1))
        cell.advance(guard.follow(target, cell.q, DELAY / 2).position, DELAY / 2)
        gaps.append(cell.gap("block"))
    return min(gaps)


def gap_at_alarm(seed: int, side: float) -> float:
    """A block comes up to the still arm at 0.15 m/s, in view. It is 0 if that is not reported."""
    trial, step = Trial(seed, side), 0.01
    cell = trial.cell
    while True:
        cell.set_joints(q := swinging(trial.robot, trial.random.uniform(0, 100)))
        way = trial.random.normal(size=3)
        places = trial.place_near_arm(q) + np.outer(
            np.arange(0.4, 0, -step), way / np.linalg.norm(way)
        )
        gaps, in_view = [], []
        for place in places:
            cell.move("block", place)
            gaps.append(cell.gap("block"))
            in_view.append(cell.is_in_view("fixed", "block") and place[2] > side + 0.05)
        last = int(np.argmax(np.array(gaps) <= 0))
        if last >= 12 and all(in_view[last - 12 : last]):
            break
    for index in range(last - 12, last):
        cell.move("block", places[index])
        trial.show(q, cell.stereo("fixed"), index / 15)
        if trial.scene.is_colliding(q):
            return max(gaps[index + 1], 0)  # it has come a step nearer meanwhile
    return 0.0


def _summary(gaps: list[float]) -> str:
    passed = [1000 * gap for gap in gaps if gap > 0] or [0]
    missed = sum(gap <= 0 for gap in gaps)
    return f"{missed} of {len(gaps)}; {min(passed):.0f} and {np.median(passed):.0f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", choices=["fixed", "wrist", "block", "approach"])
    parser.add_argument("--frames", type=int, default=500, help="for each of four calibrations")
    parser.add_argument("--trials", type=int, default=20)
    arguments, rows = parser.parse_args(), []
    seeds = range(arguments.trials)
    for camera in CAMERAS:
        if arguments.part in (None, camera):
            alarms = [false_alarms(seed, arguments.frames, camera) for seed in range(1, 5)]
            rows.append([f"False alarms in 4 x {arguments.frames} frames, {camera}", alarms])
    if arguments.part in (None, "block"):
        gaps = [least_gap_to_block(seed) for seed in seeds]
        rows.append(["3 cm blocks that the arm touches; least and median gap, mm", _summary(gaps)])
    for side in (0.1, 0.03) if arguments.part in (None, "approach") else ():
        gaps = [gap_at_alarm(seed, side) for seed in seeds]
        rows.append([f"{100 * side:g} cm blocks that touch unreported; likewise", _summary(gaps)])
    print(table(["Stereo camera", "Result"], rows))


if __name__ == "__main__":
    main()
