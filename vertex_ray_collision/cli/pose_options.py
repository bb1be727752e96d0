"""The options that place things: `--pose-a`, `--pose-b`, `--frame` and `--joints`."""

from argparse import Namespace
from collections.abc import Callable
from typing import Any

import numpy as np

from ..errors import VertexRayError, listed, suggest
from ..geometry import poses
from ..robot.robot import Robot
from ..values import Floats, floats
from ..world.by_hand import GivenFrames
from ..world.framed_scene import FramedScene

ROOT = "<root>"  # the frame of an obstacle that is given beside a URDF
_ROUNDING = 1e-3  # so that 3.142 passes for a limit of pi


def xyz_rpy(words: list[Any], option: str) -> list[float]:
    """Returns the six numbers of a pose, of which the last three may be left out."""
    if len(words) not in (3, 6):
        raise VertexRayError(
            f"{option} takes X Y Z, or X Y Z ROLL PITCH YAW; got {len(words)} values"
        )
    numbers = [_number(word, option) for word in words]
    return list(floats([*numbers, 0, 0, 0][:6], option, (6,)))


def frame_poses(
    options: Namespace, scene: FramedScene, warn: Callable[[list[str]], None]
) -> dict[str, Floats]:
    """Returns every frame's pose relative to the robot's root, or else to the fixed frame."""
    given = {ROOT: poses.IDENTITY}
    for name, *words in options.frame:
        if name in given:
            raise VertexRayError(f"--frame {name}: that frame already has a pose")
        pose = xyz_rpy(words, f"--frame {name}")
        given[name] = poses.rigid(poses.from_rpy(pose[:3], pose[3:]), f"--frame {name}")
    frames = GivenFrames(given, "--frame {} X Y Z")
    if robot := frames.robot_of(scene):
        q = _joint_values(options.joints or [], robot)
        warn(_limit_warnings(q, robot))
        return frames.all_poses(scene, robot.link_poses(q))
    if options.joints:
        raise VertexRayError("--joints needs a URDF")
    return frames.all_poses(scene, {})


def _joint_values(words: list[str], robot: Robot) -> Floats:
    """Returns joint values from one number per joint, or from named poses and NAME=VALUE pairs.

    A later word overrides an earlier one, and joints that none sets are at rest.
    """
    named = robot.named_poses
    if any(_is_number(word) and word not in named for word in words):
        if len(words) != len(robot.joint_names):
            raise VertexRayError(
                f"--joints needs {len(robot.joint_names)} values ({listed(robot.joint_names)}), or "
                f"NAME=VALUE pairs; got {len(words)}"
            )
        return robot.kinematics.vector([_number(word, "--joints") for word in words])
    given: dict[str, float] = {}
    for word in words:
        name, is_pair, value = word.rpartition("=")
        if word in named:
            given |= named[word]
        elif is_pair:
            given[name] = _number(value, "--joints")
        else:
            raise VertexRayError(f"--joints: {_unknown_pose(word, list(named))}")
    return robot.kinematics.vector(given, robot.rest)


def _unknown_pose(word: str, named: list[str]) -> str:
    if of_groups := [name for name in named if name.endswith(f"/{word}")]:
        return f"the groups disagree about the pose '{word}'; choose from {listed(of_groups)}"
    hint = suggest(word, named) if named else "poses come from the file given with --srdf"
    return f"'{word}' is not a number such as 0.25, NAME=VALUE or a named pose; {hint}"


def _limit_warnings(q: Floats, robot: Robot) -> list[str]:
    """Returns a warning for each value outside its joint's limits."""
    lower, upper = robot.joint_limits.T
    outside = (q < lower - _ROUNDING) | (q > upper + _ROUNDING)
    warnings = []
    for index in np.flatnonzero(outside):
        unit = "rad" if robot.kinematics.turns[index] else "m"
        warnings.append(
            f"joint '{robot.joint_names[index]}' is at {q[index]:g} {unit}, outside its limits of "
            f"{lower[index]:g} to {upper[index]:g}"
        )
    return warnings


def _number(word: str, option: str) -> float:
    """Converts one word given to `option`."""
    if not _is_number(word):
        raise VertexRayError(f"{option}: '{word}' is not a number such as 0.25")
    return float(word)


def _is_number(word: str) -> bool:
    try:
        float(word)
    except ValueError:
        return False
    return True
