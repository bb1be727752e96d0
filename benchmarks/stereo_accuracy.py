"""A Panda in MuJoCo before a stereo camera of 640 x 480, with OpenCV's matcher. Needs OpenGL.

MuJoCo draws a textured room for two eyes 5 cm apart. The minimum range is 0.28 m, or 0.15 m on the
wrist. The calibration is off by 5 mm and 0.5 degrees, and each frame is 50 ms late.
"""

import argparse

import numpy as np

from vertex_ray_collision import Guard, Sensor, VertexRayError

from . import robots
from .mujoco_cell import CAMERAS, Box, PandaCell, camera_pose, table_scene
from .reporting import publish
from .sensor_accuracy import DELAY, swinging
from .stereo import miscalibration

_AWAY = (0, 0, -2.0)
_LINKS = ["panda_link4", "panda_link5", "panda_link7", "panda_hand"]


class Trial:
    """The table is modelled, and a block of this side is not."""

    def __init__(self, seed: int, side: float = 0.03, camera: str = "fixed") -> None:
        self.random, self.robot = np.random.default_rng(seed), robots.load("Panda")
        self.cell = PandaCell({"block": Box((side,) * 3, _AWAY)}, (640, 480), seed)
        self.scene = table_scene(self_collision=False)
        self._sensor = Sensor(self.scene, camera)
        self._camera, self._error = camera, miscalibration(self.random)

    def show(self, q: np.ndarray, depths: np.ndarray, time: float) -> None:
        pose = camera_pose(self._camera, q) @ self._error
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


def touches_unreported(seed: int, side: float) -> bool:
    """A block comes up to the still arm at 0.15 m/s, in view."""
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
            return gaps[index + 1] <= 0  # it has come a step nearer meanwhile
    return True


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", choices=["fixed", "wrist", "block", "approach"])
    parser.add_argument("--frames", type=int, default=500, help="for each of four calibrations")
    parser.add_argument("--trials", type=int, default=20)
    options, rows = parser.parse_args(), []
    frames, trials = options.frames, options.trials
    for camera in CAMERAS:
        if options.part in (None, camera):
            alarms = sum(false_alarms(seed, frames, camera) for seed in range(1, 5))
            rows.append([f"False alarms, {camera} camera", f"{alarms} of {4 * frames:,}"])
    if options.part in (None, "block"):
        gaps = 1000 * np.array([least_gap_to_block(seed) for seed in range(trials)])
        touched = f"{(gaps <= 0).sum()} of {trials}; {gaps.min():.0f} mm"
        rows.append(["3 cm blocks that the guarded arm touches; least gap", touched])
    for side in (0.1, 0.03) if options.part in (None, "approach") else ():
        missed = sum(touches_unreported(seed, side) for seed in range(trials))
        label = f"{100 * side:g} cm blocks that reach the still arm unreported"
        rows.append([label, f"{missed} of {trials}"])
    publish("stereo_accuracy", ["Stereo matcher", "Result"], rows)


if __name__ == "__main__":
    main()
