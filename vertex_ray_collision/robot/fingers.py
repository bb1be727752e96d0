"""Tells a gripper's joints from an arm's, by the robot's geometry."""

from collections import defaultdict

import numpy as np

from ..values import Bools, Floats
from .robot import Robot

_ALONGSIDE = 0.6  # the share of a finger's length that its counterpart must reach


def fingers(robot: Robot) -> Bools:
    """Returns which joints end a chain beside a fixed jaw or another finger, (joints,)."""
    kinematics, drives = robot.kinematics, robot.kinematics.drives
    zero, boxes = np.zeros(len(kinematics.names)), _corners_by_frame(robot)
    poses = np.frombuffer(kinematics.chain.poses(zero)).reshape(-1, 4, 4)
    axes, origins = poses[:, :3, 2], poses[:, :3, 3]
    carrying = {drive.parent for drive in drives}
    found = np.zeros(len(zero), np.bool_)
    for frame, drive in enumerate(drives):
        if frame in carrying or frame not in boxes or drive.parent < 0:
            continue
        own = boxes[frame] - origins[frame]
        tip = 2 * own.mean(axis=0)
        tip -= axes[frame] * (axes[frame] @ tip)
        sticks_out = np.linalg.norm(tip) > np.linalg.norm(own, axis=1).max() / 2  # unlike a flange
        jaw = boxes.get(drive.parent, origins[[frame]]) - origins[frame]
        has_twin = sum(other.variable == drive.variable for other in drives) > 1
        found[drive.variable] |= has_twin or (
            sticks_out and (jaw @ tip).max() > _ALONGSIDE * tip @ tip
        )
    for drive in drives:  # a joint that carries another one is an arm's
        if drive.parent >= 0 and (carrier := drives[drive.parent].variable) != drive.variable:
            found[carrier] = False
    return found


def _corners_by_frame(robot: Robot) -> dict[int, Floats]:
    """Returns the corners of the boxes that each frame of the chain moves, with all joints at 0."""
    parts, poses = defaultdict(list), robot.link_poses({})
    for link, elements in robot.elements.items():
        for element in elements:
            parts[robot.kinematics.mounts[link].frame].append(element.corners(poses[link]))
    return {frame: np.concatenate(own) for frame, own in parts.items()}
