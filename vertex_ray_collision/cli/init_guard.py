"""The section `guard` of the file that `init` writes."""

import math
from collections.abc import Iterator, Sequence

from ..control.stored_limits import StoredLimits, read_limits
from ..errors import about
from ..robot.arm_joints import arm_joints
from ..robot.robot import Robot
from ..values import choice
from .moveit_config import MoveItConfig
from .yaml_lines import comment, entry, indented

_ACCELERATION = 1.0  # rad/s² or m/s², as MoveIt assumes where it knows none
_VELOCITY = 0.5  # rad/s or m/s


def lines(robot: Robot, moveit: MoveItConfig, named: Sequence[str]) -> list[str]:
    """Returns the section, for the controllers that are named, or else MoveIt's, or else any."""
    arm = arm_joints(robot)
    stored = read_limits(moveit.joint_limits) if moveit.joint_limits else StoredLimits({}, {})
    controllers = {name: moveit.controllers.get(name, []) for name in named}
    controllers = controllers or _arm_controllers(moveit, arm)
    for name, joints in controllers.items():
        with about(f"MoveIt's controller {name}"):
            for joint in joints:
                choice(joint, "joint", robot.joint_names)
    if not (controllers or arm):
        return [comment("There is no guard, since the robot has no arm or leg to guard.")]

    keys = [entry("joint_limits", str(moveit.joint_limits))] if moveit.joint_limits else []
    if len(controllers) > 1:
        keys.append("controllers:")
        for name, joints in controllers.items():
            own = [*_controller(name, joints), *_limits(robot, stored, joints, arm)]
            keys += indented([f"{name.strip('/').replace('/', '_')}:", *indented(own)])
    else:
        name, joints = next(iter(controllers.items()), ("", arm))
        keys = [*_controller(name, joints), *keys, *_limits(robot, stored, joints, arm)]
    heading = "The guard stops commands short of a collision. To only watch, delete this section."
    return [comment(heading), "guard:", *indented(keys)]


def _arm_controllers(moveit: MoveItConfig, arm: list[str]) -> dict[str, list[str]]:
    """Returns MoveIt's controllers of the arm's joints; of several for one joint, the first."""
    chosen, free = {}, set(arm)
    for name, joints in moveit.controllers.items():
        if (own := set(joints) & set(arm)) and own <= free:
            chosen[name] = joints
            free -= own
    return chosen


def _controller(name: str, joints: list[str]) -> Iterator[str]:
    if name:
        yield entry("controller", name)
    else:
        yield comment("Name your ros2_control controller, and keep only the joints that it has.")
        yield comment("controller: joint_trajectory_controller")
    if joints:
        yield entry("joints", joints)


def _limits(robot: Robot, stored: StoredLimits, joints: list[str], arm: list[str]) -> Iterator[str]:
    """Yields guesses for the limits that no file gives; without `joints`, for all of the arm's."""
    speeds = dict(zip(robot.joint_names, robot.velocity_limits.tolist(), strict=True))
    speeds = {joint: speed for joint, speed in speeds.items() if math.isfinite(speed)}
    for key, known, guess, meaning in (
        ("max_acceleration", stored.acceleration, _ACCELERATION, "what the joints can brake with"),
        ("max_velocity", speeds | stored.velocity, _VELOCITY, "their top speed"),
    ):
        possible = joints or arm or robot.joint_names
        if not known.keys() >= set(possible):
            limits = [known.get(joint, guess) for joint in possible]
            value = limits if joints and len(set(limits)) > 1 else min(limits)
            yield entry(key, value, f"{guess} is a cautious guess; give {meaning}")
