"""The parameters `guard.*`."""

import re
from collections.abc import Mapping
from typing import Any

from .. import values
from ..control.joint_limits import read_limits
from ..control.options import INPUTS, OUTPUTS, GuardOptions
from ..errors import VertexRayError, about, suggest
from ..geometry.resources import PackagePaths

GUARD_KEYS = {
    "controller": "Switches the guard on. The ros2_control controller that it commands.",
    "joints": "Switches it on without `controller`. The joints, in the order of its arrays.",
    "max_acceleration": "What the joints can brake with: one number, or one for each.",
    "max_velocity": "One number, or one for each joint.",
    "joint_limits": "MoveIt's joint_limits.yaml, for the limits that are not given.",
    "input": "position or velocity.",
    "tip": "The link that twists and poses move.",
    "output": "position, velocity, trajectory or joint_state.",
    "rate": "Outputs per second.",
    "margin": "Metres to keep beyond each pair's padding.",
    "latency": "The most seconds by which a joint lags. It is needed only above 0.2.",
    "timeout": "Seconds after which a step that is not proved yet brakes instead.",
    "command_timeout": "Seconds of silence from the commander after which it brakes.",
    "joint_states_timeout": "Seconds after which a joint's measured position is stale.",
    "max_deviation": "Radians or metres by which a joint may be off, beyond its lag and sag.",
}
_SPANS = {
    "rate": (1, 2000),
    "margin": (1e-4, 5),
    "latency": (0, 5),
    "timeout": (1e-4, 5),
    "command_timeout": (0.001, 3600),
    "joint_states_timeout": (0.001, 10),
    "max_deviation": (1e-6, 10),
}
_AUTO = "auto"
_KINDS = {"input": INPUTS, "output": OUTPUTS}
_LIMITS = "max_acceleration", "max_velocity"


def parse_guard(given: Mapping[str, object], package_paths: PackagePaths) -> GuardOptions | None:
    """Return the guard's options from its parameters, or None if it is switched off."""
    keys = {name.partition(".")[2]: value for name, value in given.items()}
    for key in keys.keys() - GUARD_KEYS.keys():
        raise VertexRayError(f"unknown parameter 'guard.{key}'; {suggest(key, GUARD_KEYS)}")
    keys = {key: value for key, value in keys.items() if value != _AUTO}
    if keys and not keys.keys() & {"joints", "controller"}:
        raise VertexRayError("guard.joints is missing; give that, or guard.controller")
    joints, controller = _joints(keys.pop("joints", None)), _controller(keys.pop("controller", ""))
    if not (joints or controller):
        return None
    if not keys.keys() & {"max_acceleration", "joint_limits"}:
        raise VertexRayError(
            "guard.max_acceleration is missing; give what the joints can brake with, in rad/s², "
            "or MoveIt's joint_limits.yaml as guard.joint_limits"
        )
    parsed = {key: _convert(key, value, package_paths) for key, value in keys.items()}
    options = GuardOptions(joints, controller, **parsed)
    for key in _LIMITS:
        if joints and key in parsed:
            options.by_joint(key, {})  # checks the length
    return options


def default_of(key: str) -> object:
    """Return the value that the parameter has if it is not given."""
    return getattr(GuardOptions, key) or _AUTO


def _joints(value: object) -> tuple[str, ...]:
    if isinstance(value, list | tuple) and any(isinstance(item, bool) for item in value):
        raise VertexRayError(
            "guard.joints: YAML reads y, n, on and off as booleans; put the names in quotes"
        )
    joints = values.texts(value, "guard.joints")
    if len(set(joints)) < len(joints):
        raise VertexRayError("guard.joints names a joint twice; list each once")
    return joints


def _controller(value: object) -> str:
    if not isinstance(value, str) or not re.fullmatch(
        r"(/?[^\W\d]\w*)?(/[^\W\d]\w*)*", value, re.A
    ):
        raise VertexRayError(f"guard.controller must be a controller's name; got {value!r}")
    return value


def _convert(key: str, value: Any, package_paths: PackagePaths) -> Any:
    name = f"guard.{key}"
    if key in _SPANS:
        return values.number(value, name, *_SPANS[key])
    if key in _LIMITS:
        numbers = value if isinstance(value, list | tuple) else [value]
        return tuple(values.number(number, name, 1e-6, 1e9) for number in numbers)
    with about(name):
        if key == "tip":
            if not isinstance(value, str):
                raise VertexRayError(f"must be a link's name; got {value!r}")
            return value
        if key in _KINDS:
            return values.choice(value, "kind", _KINDS[key])
        return read_limits(value, package_paths)
