"""How the robot's frames move with its joints."""

import numpy as np

from ..robot.kinematics import Kinematics
from ..scene.body import Role
from ..scene.snapshot import Snapshot
from ..values import Floats

# In the metric, turning an end of the robot by 1 rad counts like moving it this many metres.
_TURN_WEIGHT = 0.5
_JOINT_WEIGHT = 0.05  # and so does turning any one joint, which decides where the ends do not

_CROSS = np.zeros((3, 3, 3))
_CROSS[[0, 1, 2], [1, 2, 0], [2, 0, 1]] = 1
_CROSS[[1, 2, 0], [0, 1, 2], [2, 0, 1]] = -1


def cross(a: Floats, b: Floats) -> Floats:
    """Returns the cross products of rows, (n, 3). For few rows it is far quicker than NumPy's."""
    products: Floats = (a[:, :, None] * b[:, None, :]).reshape(-1, 9) @ _CROSS.reshape(9, 3)
    return products


class Twists:
    """The frames of the kinematic chain, and after them the world's, at the last `place`.

    Attributes:
        poses: World from frame, (frames + 1, 4, 4). Index -1 is the world.
        jacobians: For each frame, the velocity of the point at the world's origin and then the
            angular velocity, per joint velocity, (frames + 1, 6, joints).
    """

    def __init__(self, kinematics: Kinematics, movable: list[int]) -> None:
        drives = kinematics.drives
        count, joints = len(drives), len(kinematics.names)
        self._chain = kinematics.chain
        self._turns = np.array([[float(drive.turns)] for drive in drives])
        self._slides = 1 - self._turns
        # How fast each frame's joint, if it carries the frame in the first index, moves per joint.
        self._rates = np.zeros((count + 1, count, joints))
        for frame, drive in enumerate(drives):
            self._rates[frame] = self._rates[drive.parent]
            self._rates[frame, frame, drive.variable] = drive.multiplier
        moved = [frame for frame, drive in enumerate(drives) if drive.variable in movable]
        self._ends = [frame for frame in moved if self._rates[moved, frame].any(axis=1).sum() <= 1]
        self._weights = np.array([1, 1, 1, *[_TURN_WEIGHT] * 3])[:, None]
        self._joint_metric = np.eye(joints) * _JOINT_WEIGHT**2
        self.poses = np.tile(np.eye(4), (count + 1, 1, 1))
        self.jacobians = np.zeros((count + 1, 6, joints))

    def place(self, base: Floats, q: Floats) -> None:
        """Puts the robot's root at `base` and its joints at `q`."""
        frames = base @ np.frombuffer(self._chain.poses(q)).reshape(-1, 4, 4)
        self.poses = np.concatenate([frames, self.poses[-1:]])
        axes = frames[:, :3, 2]
        spins = axes * self._turns
        screws = np.concatenate([cross(frames[:, :3, 3], spins) + axes * self._slides, spins], 1)
        self.jacobians = screws.T @ self._rates

    def metric(self) -> Floats:
        """Returns the matrix, (joints, joints), by which two velocities count as near.

        It measures how differently the robot's ends move. So a hand that is stopped in one
        direction keeps its orientation and the rest of its motion, and an elbow gives way alone.
        """
        rows = self.jacobians[self._ends] * self._weights
        origins = self.poses[self._ends, :3, 3] / _TURN_WEIGHT
        rows[:, :3] += (origins @ _CROSS.reshape(3, 9)).reshape(-1, 3, 3) @ rows[:, 3:]
        flat = rows.reshape(-1, rows.shape[2])
        metric: Floats = flat.T @ flat + self._joint_metric
        return metric


def chain_frame(scene: Snapshot, name: str) -> int:
    """Returns the frame of the robot's chain that moves a body, or -1 if no joint does."""
    body = scene.body(name)
    if scene.robot is None or body.role is Role.OBSTACLE:
        return -1
    mount = scene.robot.kinematics.mounts.get(body.holder)
    return mount.frame if mount else -1
