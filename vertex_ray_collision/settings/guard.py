"""The parameters `guard.*`."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from .. import values
from ..control.options import INPUTS, OUTPUTS, GuardOptions
from ..control.stored_limits import read_limits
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
    "controllers": "Switches it on for several controllers: their names, or each with its keys.",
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
_AUTO, _SEVERAL, _NAME = "auto", "controllers", r"[^\W\d]\w*"
_KINDS = {"input": INPUTS, "output": OUTPUTS}
_LIMITS = "max_acceleration", "max_velocity"
_SWITCHES = {"controller", "joints"}  # either one switches a guard on


def parse_guard(given: Mapping[str, object], paths: PackagePaths) -> tuple[GuardOptions, ...]:
    """Return the options for each guarded controller. There are none if the guard is off."""
    plain: dict[str, object] = {}
    by_name: dict[str, dict[str, object]] = {}
    for parameter, value in given.items():
        _, *path, key = parameter.split(".")
        if len(path) == 2 and path[0] == _SEVERAL and key in GUARD_KEYS.keys() - {_SEVERAL}:
            by_name.setdefault(path[1], {})[key] = value
        elif path or key not in GUARD_KEYS:
            raise VertexRayError(f"unknown parameter '{parameter}'; {_fix(path, key)}")
        elif value != _AUTO:
            plain[key] = value
    for name in values.texts(plain.pop(_SEVERAL, None), f"guard.{_SEVERAL}"):
        by_name.setdefault(name, {})
    if not by_name:
        only = _options(plain, paths)
        return (only,) if only else ()
    if key := min(plain.keys() & _SWITCHES, default=""):
        raise VertexRayError(
            f"guard.{key} cannot be the same for all of guard.{_SEVERAL}; "
            f"move it to guard.{_SEVERAL}.<name>.{key}"
        )
    guards = [_named(name, plain | keys, paths) for name, keys in by_name.items()]
    return tuple(
        replace(one, other_timeouts=tuple(it.timeout for it in guards if it is not one))
        for one in guards
    )


def default_of(key: str) -> object:
    """Return the value that the parameter has if it is not given."""
    return getattr(GuardOptions, key, None) or _AUTO


def _fix(path: list[str], key: str) -> str:
    if not path or (len(path) == 2 and path[0] == _SEVERAL):
        return suggest(key, [it for it in GUARD_KEYS if not (path and it == _SEVERAL)])
    return f"each of several controllers has its keys as guard.{_SEVERAL}.<name>.<key>"


def _named(name: str, given: Mapping[str, object], package_paths: PackagePaths) -> GuardOptions:
    keys = {key: value for key, value in given.items() if value != _AUTO}
    with GuardOptions(name=name).about():
        if not re.fullmatch(_NAME, name, re.A):
            raise VertexRayError(
                "the name becomes part of topics, so use only letters, digits and _; "
                "give the controller's own name as its key `controller`"
            )
        if not keys.keys() & _SWITCHES:
            keys["controller"] = name
        if (options := _options(keys, package_paths)) is None:
            raise VertexRayError("it has no controller and no joints; give one, or remove it")
    return replace(options, name=name)


def _options(keys: dict[str, object], package_paths: PackagePaths) -> GuardOptions | None:
    if keys and not keys.keys() & _SWITCHES:
        raise VertexRayError("guard.joints is missing; give that, or guard.controller")
    joints = _joints(keys.pop("joints", None))
    controller = _controller(keys.pop("controller", ""))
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
    if not isinstance(value, str) or not re.fullmatch(f"(/?{_NAME})?(/{_NAME})*", value, re.A):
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
