"""The `--joints` option."""

import numpy as np

from ..errors import VertexRayError, listed, suggest
from ..robot.robot import Robot
from ..values import Floats

_ROUNDING = 1e-3  # so that 3.142 passes for a limit of pi


def parse(words: list[str], robot: Robot) -> Floats:
    """Returns joint values from one number per joint, or from named poses and NAME=VALUE pairs.

    A later word overrides an earlier one, and joints that none sets are at 0.
    """
    poses = robot.named_poses
    if any(_is_number(word) and word not in poses for word in words):
        if len(words) != len(robot.joint_names):
            raise VertexRayError(
                f"--joints needs {len(robot.joint_names)} values ({listed(robot.joint_names)}), or "
                f"NAME=VALUE pairs; got {len(words)}"
            )
        return robot.kinematics.vector([number(word, "--joints") for word in words])
    given: dict[str, float] = {}
    for word in words:
        name, is_pair, value = word.rpartition("=")
        if word in poses:
            given |= poses[word]
        elif is_pair:
            given[name] = number(value, "--joints")
        else:
            raise VertexRayError(f"--joints: {_unknown_pose(word, list(poses))}")
    return robot.kinematics.vector(given)


def _unknown_pose(word: str, poses: list[str]) -> str:
    if of_groups := [name for name in poses if name.endswith(f"/{word}")]:
        return f"the groups disagree about the pose '{word}'; choose from {listed(of_groups)}"
    hint = suggest(word, poses) if poses else "poses come from the file given with --srdf"
    return f"'{word}' is not a number such as 0.25, NAME=VALUE or a named pose; {hint}"


def limit_warnings(q: Floats, robot: Robot) -> list[str]:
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


def number(word: str, option: str) -> float:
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
