"""A teleoperated Panda in MuJoCo picks up a cube that nobody modelled, and sets it down in a tray.

It has a fixed camera and one on its wrist, with only `touch_links` set. Their depths are cast
by MuJoCo at 212 x 120, or come from OpenCV's stereo matcher at 640 x 360, which needs OpenGL.
"""

import sys
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pinocchio as pin

from vertex_ray_collision import Guard, Sensor, VertexRayError

from . import robots
from .mujoco_cell import CAMERAS, TABLE, Box, PandaCell, camera_pose, table_scene
from .reporting import publish
from .seeds import seed_parser, seeds
from .stereo import miscalibration

TOUCH_LINKS = ["panda_hand", "panda_leftfinger", "panda_rightfinger"]
FINGERS = set(TOUCH_LINKS[1:])
CUBE, TRAY, RIM, GAP = 0.04, 0.2, 0.025, 0.04  # metres; a box stands that gap from the cube
DT, FRAME_STEPS, DELAY_STEPS = 0.025, 4, 2  # 10 frames a second, each 50 ms late
SIZES = {"cast": (212, 120), "stereo": (640, 360)}  # of the images, by the source of their depths
_OPEN, _TOP, _FLOOR = 0.04, TABLE.centre[2] + TABLE.size[2] / 2, 0.005
_LEADER_SPEED, _PATIENCE = 0.3, 3.0  # m/s, and the seconds that it waits for the robot


class Outcome(NamedTuple):
    """`wrong_contacts` are all but those of a finger with the cube."""

    is_in_tray: bool
    wrong_contacts: set[tuple[str, str]]
    drop: float  # metres that the cube fell when it was let go
    seconds: float
    collisions: int  # the steps in which the scene had a collision
    refusals: list[str]  # of frames


class Leader:
    """A leader arm, whose hand points down. Pinocchio solves for its joints."""

    def __init__(self, place: np.ndarray) -> None:
        self._model = pin.buildModelFromUrdf(str(robots.URDFS["Panda"]))
        self._data, self._tip = self._model.createData(), self._model.getFrameId("panda_hand_tcp")
        self._q = np.array([0, -0.3, 0, -2.2, 0, 1.9, 0.8, 0, 0])
        self.place = place

    def joints(self, opening: float) -> np.ndarray:
        goal = pin.SE3(np.diag([1.0, -1, -1]), self.place)
        for _ in range(20):
            jacobian = pin.computeFrameJacobian(self._model, self._data, self._q, self._tip)
            pin.framesForwardKinematics(self._model, self._data, self._q)
            error = pin.log(self._data.oMf[self._tip].actInv(goal)).vector
            if np.abs(error).max() < 1e-6:
                break
            self._q += np.linalg.pinv(jacobian) @ error
        return np.r_[self._q[:7], opening]


def layout(random: np.random.Generator) -> dict[str, Box]:
    """The box is before or behind the cube. Beside it, the open hand would not fit."""
    cube = np.array([random.uniform(0.42, 0.58), random.uniform(0.05, 0.2), _TOP + CUBE / 2])
    height, side = random.uniform(0.04, 0.07), random.choice([-1, 1])
    box = cube[0] + side * (CUBE / 2 + GAP + 0.04), cube[1], _TOP + height / 2
    tray = np.array([random.uniform(0.42, 0.55), random.uniform(-0.3, -0.22), _TOP])
    boxes = {
        "cube": Box((CUBE,) * 3, cube, is_loose=True),
        "box": Box((0.08, 0.1, height), box),
        "tray": Box((TRAY, TRAY, _FLOOR), tray + np.array([0, 0, _FLOOR / 2])),
    }
    for index, (x, y) in enumerate([(1, 0), (-1, 0), (0, 1), (0, -1)]):
        size = 0.01 if x else TRAY, 0.01 if y else TRAY, RIM
        boxes[f"rim{index}"] = Box(size, tray + np.array([x * TRAY, y * TRAY, RIM]) / 2)
    return boxes


class Run:
    """One seeded pick. Each camera's calibration is off by 5 mm and 0.5 degrees."""

    def __init__(self, seed: int, size: tuple[int, int], stereo: bool) -> None:
        self._random = random = np.random.default_rng(seed)
        self._boxes, self._robot = layout(random), robots.load("Panda")
        self.cell = PandaCell(self._boxes, size, seed)
        self._see = self.cell.stereo if stereo else self.cell.cast
        self.scene = table_scene(self_collision=True)
        self.scene.ignore(*FINGERS)
        self.sensors = {name: Sensor(self.scene, name, touch_links=TOUCH_LINKS) for name in CAMERAS}
        self._errors = {name: miscalibration(random) for name in CAMERAS}
        self.guard = Guard(self.scene, max_acceleration=5.0, timeout=60)  # however busy the machine
        self._leader = Leader(np.array([0.45, 0.0, 0.35]))
        self.cell.set_joints(self._leader.joints(_OPEN))
        self._frames: deque[tuple[int, np.ndarray, dict[str, np.ndarray]]] = deque()
        self._steps, self._collisions, self._drop = 0, 0, np.nan
        self._contacts: set[tuple[str, str]] = set()
        self._refusals: list[str] = []

    def outcome(self) -> Outcome:
        for opening in self._operator():
            self.step(self._leader.joints(opening))
        offset = self._cube() - self._boxes["tray"].centre
        is_in_tray = np.abs(offset[:2]).max() < TRAY / 2 and abs(offset[2] - CUBE / 2) < _FLOOR
        wrong = {
            (a, b) for a, b in self._contacts if "panda" in a and not (a in FINGERS and b == "cube")
        }
        seconds = self._steps * DT
        return Outcome(is_in_tray, wrong, self._drop, seconds, self._collisions, self._refusals)

    def step(self, target: np.ndarray) -> None:
        if self._steps % FRAME_STEPS == 0:
            self._frames.append((self._steps, self.cell.q, {it: self._see(it) for it in CAMERAS}))
        if self._frames and self._frames[0][0] + DELAY_STEPS <= self._steps:
            self._show(*self._frames.popleft())
        self.cell.advance(self.guard.follow(target, self.cell.q, DT).position, DT)
        self._contacts |= self.cell.contacts()
        self._collisions += self.scene.is_colliding(self.cell.q)
        self._steps += 1

    def _show(self, step: int, q: np.ndarray, images: dict[str, np.ndarray]) -> None:
        self.scene.set_joints(q)
        for name, depths in images.items():
            pose = camera_pose(name, q) @ self._errors[name]
            points = self.cell.matchers[name].rays * depths[..., None]
            try:
                self.sensors[name].update(points, pose, step * DT)
            except VertexRayError as error:
                self._refusals.append(str(error))

    def _operator(self) -> Iterator[float]:
        """Moves the leader, and yields its opening for each step. Its aim is 2 mm off."""
        up, aim = np.array([0, 0, 0.18]), self._random.normal(0, 0.002, 3)
        grasp = self._boxes["cube"].centre + aim
        place = self._boxes["tray"].centre + np.array([0, 0, CUBE / 2 + _FLOOR / 2]) + aim
        yield from self._move(grasp + up, _OPEN)
        yield from self._move(grasp, _OPEN)
        yield from [0.0] * round(1.2 / DT)
        yield from self._move(grasp + up, 0.0)
        yield from self._move(place + up, 0.0)
        yield from self._move(place, 0.0)
        height = self._cube()[2]
        yield from [_OPEN] * round(0.8 / DT)
        self._drop = height - self._cube()[2]
        yield from self._move(place + up / 2, _OPEN)

    def _move(self, goal: np.ndarray, opening: float) -> Iterator[float]:
        start = self._leader.place
        steps = round(1.5 * float(np.linalg.norm(goal - start)) / _LEADER_SPEED / DT)
        for share in np.linspace(0, 1, steps):
            self._leader.place = start + (goal - start) * share**2 * (3 - 2 * share)
            yield opening
        for _ in range(round(_PATIENCE / DT)):
            tip = self._robot.link_poses(self.cell.q)["panda_hand_tcp"][:3, 3]
            if np.linalg.norm(tip - goal) < 0.003:
                return
            yield opening

    def _cube(self) -> np.ndarray:
        return self.cell.data.body("cube").xpos.copy()


def main() -> None:
    parser = seed_parser(__doc__, runs=20)
    parser.add_argument("--depths", nargs="+", choices=SIZES, default=list(SIZES))
    options, rows = parser.parse_args(), []
    for depths in options.depths:
        outcomes = []
        for seed in seeds(options):
            outcomes.append(Run(seed, SIZES[depths], stereo=depths == "stereo").outcome())
            print(f"seed {seed}, {depths}: {outcomes[-1]}", file=sys.stderr)
        in_tray = sum(it.is_in_tray for it in outcomes)
        touched = sum(bool(it.wrong_contacts) for it in outcomes)
        rows.append([depths, f"{in_tray} of {len(outcomes)}", touched])
    publish("picking", ["Depths", "Cubes in the tray", "Picks with other contacts"], rows)


if __name__ == "__main__":
    main()
