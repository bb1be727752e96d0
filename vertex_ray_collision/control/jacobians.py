"""How the robot's frames move with its joints."""

import numpy as np

from .. import values
from ..errors import VertexRayError
from ..robot.reaches import reaches
from ..robot.robot import Robot
from ..values import Floats, Ints
from .joint_limits import JointLimits

# In the metric, turning an end by 1 rad counts like moving it by this share of the robot's size.
TURN_WEIGHT = 0.5
_JOINT_WEIGHT = 0.1  # and so does turning any one joint, which decides where the ends do not
_FINGER_WEIGHT = 100.0  # times its square, so that no gripper opens to help a slide
_HELD_TURN_WEIGHT, _CARRIER_WEIGHT = 3.0, 0.02  # the first two, for a command about one link
_STIFFENING = 0.15  # added to that weight's square, for each radian to a target
_SAG, _JOINT_SAG = 0.015, 0.06  # metres at an end and radians in a joint, as hobby servos have
_SAG_PER_AREA = 0.085  # rad/m²; both the lever and the weight on it grow as an arm reaches out

_CROSS = np.zeros((3, 3, 3))
_CROSS[[0, 1, 2], [1, 2, 0], [2, 0, 1]] = 1
_CROSS[[1, 2, 0], [0, 1, 2], [2, 0, 1]] = -1


class Jacobians:
    """The frames of the kinematic chain and their Jacobians, at the last `place`.

    Attributes:
        levers: About how far a unit of each joint moves any point of the robot, (joints,).
        size: About the robot's reach, and at most 1 m.
    """

    def __init__(self, robot: Robot, limits: JointLimits) -> None:
        is_movable = limits.is_movable
        kinematics, drives = robot.kinematics, robot.kinematics.drives
        self.levers = levers(robot)
        self.size = size = float(min(self.levers[is_movable].max(), 1.0))
        count, joints = len(drives), len(kinematics.names)
        self._chain, self._mounts = kinematics.chain, kinematics.mounts
        # How fast each frame's joint, if it carries the frame in the first index, moves per joint.
        rates = np.zeros((count + 1, count, joints))
        for frame, drive in enumerate(drives):
            rates[frame] = rates[drive.parent]
            rates[frame, frame, drive.variable] = drive.multiplier
        of_arms = is_movable & ~limits.is_finger
        moved = [frame for frame, drive in enumerate(drives) if of_arms[drive.variable]]
        self._ends = [frame for frame in moved if rates[moved, frame].any(axis=1).sum() <= 1]
        self._weights = np.tile([1, 1, 1, *[TURN_WEIGHT * size] * 3], len(self._ends))[:, None]
        self._joint_metric = np.diag(np.where(limits.is_finger, _FINGER_WEIGHT, 1.0)) * size**2
        self._carriers = rates.any(axis=1) & is_movable  # the joints that move each frame
        self._moved = {link for link, it in self._mounts.items() if self._carriers[it.frame].any()}
        self._is_finger, self._joints = limits.is_finger, robot.description.joints
        self._can_sag = kinematics.turns & is_movable

    def place(self, base: Floats, q: Floats) -> None:
        """Puts the robot's root at `base` and its joints at `q`."""
        self._placed = self._chain.poses_and_jacobians(base, q, self._ends)

    def metric(self, way: float) -> Floats:
        """Returns the matrix, (joints, joints), by which two velocities count as near.

        It measures how differently the robot's ends move. So a hand that is stopped in one
        direction keeps its orientation and the rest of its motion, and an elbow gives way alone.

        Args:
            way: How far off the target is. An arm that a far one presses on a wall would buckle
                along the motions that leave its ends in place, so those then count for more.
        """
        rows = self._end_jacobians * self._weights
        metric: Floats = rows.T @ rows + self._joint_metric * (_JOINT_WEIGHT**2 + _STIFFENING * way)
        return metric

    def metric_of(self, link: str, way: float) -> Floats:
        """Returns the same matrix for a command that is about one link alone."""
        carriers = self.carriers(link)
        turn = _HELD_TURN_WEIGHT if len(carriers) >= 6 else TURN_WEIGHT
        rows = self.of_link(link)[1] * np.array([1, 1, 1, *[turn * self.size] * 3])[:, None]
        joints = np.diag(np.full(rows.shape[1], _FINGER_WEIGHT))
        idle = np.linalg.svd(rows[:, carriers])[2][6:]  # the motions that leave the link in place
        stiffness = idle.T @ idle * (_JOINT_WEIGHT**2 + _STIFFENING * way)
        joints[np.ix_(carriers, carriers)] = stiffness + np.eye(len(carriers)) * _CARRIER_WEIGHT**2
        metric: Floats = rows.T @ rows + joints * self.size**2
        return metric

    def of_link(self, link: str) -> tuple[Floats, Floats]:
        """Returns a link's pose, and its linear and angular velocity per joint's, (6, joints)."""
        frame, frame_from_link = self._mounts[link]
        pose, rows = self._frames[frame] @ frame_from_link, self._jacobians[frame].copy()
        rows[:3] += (pose[:3, 3] @ _CROSS.reshape(3, 9)).reshape(3, 3) @ rows[3:]
        return pose, rows

    def checked(self, link: object) -> str:
        """Returns the name of a link that the arm moves, or raises VertexRayError."""
        name = values.choice(link, "link", self._mounts)
        if not len(self.carriers(name)):
            raise VertexRayError(f"no guarded joint moves '{name}'; name a link at the arm's end")
        return name

    def carriers(self, link: str) -> Ints:
        """Returns the movable joints that move a link, other than a gripper's."""
        return np.flatnonzero(self._carriers[self._mounts[link].frame] & ~self._is_finger)

    def tip(self) -> str:
        """Returns the link that ends the guarded chain, or nothing unless there is one."""
        ends = [link for link, mount in self._mounts.items() if mount.frame in self._ends]
        if len(self._ends) != 1:
            return ""
        link = ends[0]
        while (
            len(on := [j.child for j in self._joints if j.parent == link and j.child in ends]) == 1
        ):
            link = on[0]
        return link

    def likely_sag(self) -> Floats:
        """Returns how far each joint may give way, (joints,), if gravity is not compensated."""
        falls = -self._end_jacobians[2::6] * self._can_sag
        squares = np.maximum((falls * falls).sum(axis=1), 1e-9)[:, None]
        sags = falls * np.maximum(_SAG / squares, _SAG_PER_AREA * np.sqrt(squares))
        sags = np.vstack([sags, np.zeros(len(self._can_sag))])  # there may be no end
        most = sags[np.abs(sags).argmax(axis=0), np.arange(sags.shape[1])]
        return np.asarray(np.clip(most, -_JOINT_SAG, _JOINT_SAG))

    def moves(self, link: str) -> bool:
        """Returns whether a movable joint moves this link."""
        return link in self._moved

    @property
    def _frames(self) -> Floats:
        return np.frombuffer(self._placed[0]).reshape(-1, 4, 4)

    @property
    def _jacobians(self) -> Floats:
        """For each frame and lastly the base, about the world's origin, (frames + 1, 6, joints)."""
        return np.frombuffer(self._placed[1]).reshape(-1, 6, len(self.levers))

    @property
    def _end_jacobians(self) -> Floats:
        """Each end's linear and angular velocity per joint velocity, (ends * 6, joints)."""
        return np.frombuffer(self._placed[2]).reshape(-1, len(self.levers))


def levers(robot: Robot) -> Floats:
    """Returns about how far a unit of each joint moves any point of the robot, (joints,)."""
    kinematics, reach_of = robot.kinematics, reaches(robot)
    found = np.ones(len(kinematics.names))
    for joint in robot.description.joints:
        for name in kinematics.variables_of([joint.name]):
            if kinematics.turns[kinematics.index[name]]:
                found[kinematics.index[name]] = reach_of[joint.child]
    return found
