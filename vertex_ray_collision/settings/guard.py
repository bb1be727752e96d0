"""The parameters `guard.*`."""

from collections.abc import Mapping
from typing import Any

from .. import values
from ..control.options import KINDS, LoopOptions
from ..errors import VertexRayError, about, suggest

GUARD_KEYS = {
    "joints": "Switches the guard on. The joints that it moves, in the order of its arrays.",
    "max_acceleration": "What the joints can brake with: one number, or one for each.",
    "max_velocity": "One number, or one for each joint. Not set: as in the URDF.",
    "input": "position or velocity.",
    "output": "position or velocity.",
    "rate": "Outputs per second.",
    "margin": "Metres to keep beyond each pair's padding.",
    "latency": "The most seconds from an output to the joint states that show it.",
    "timeout": "Seconds after which a step that is not proved yet brakes instead.",
    "command_timeout": "Seconds of silence from the commander after which it brakes.",
    "joint_states_timeout": "Seconds after which a joint's measured position is stale.",
    "max_deviation": "Radians or metres by which a joint may be off the commanded path.",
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


def parse_guard(given: Mapping[str, object]) -> LoopOptions | None:
    """Return the guard's options from its parameters, or None if it is switched off."""
    keys = {name.partition(".")[2]: value for name, value in given.items()}
    for key in keys.keys() - GUARD_KEYS.keys():
        raise VertexRayError(f"unknown parameter 'guard.{key}'; {suggest(key, GUARD_KEYS)}")
    if not (joints := values.texts(keys.get("joints"), "guard.joints")):
        if keys and "joints" not in keys:
            raise VertexRayError("guard.joints is missing; list the controller's joints in order")
        return None
    if len(set(joints)) < len(joints):
        raise VertexRayError("guard.joints names a joint twice; list each once")
    if "max_acceleration" not in keys:
        raise VertexRayError(
            "guard.max_acceleration is missing; give what the joints can brake with, in rad/s²"
        )
    options: dict[str, Any] = {"joints": joints}
    for key, value in keys.items():
        name = f"guard.{key}"
        if key in _SPANS:
            options[key] = values.number(value, name, *_SPANS[key])
        elif key in ("input", "output"):
            with about(name):
                options[key] = values.choice(value, "kind", KINDS)
        elif key != "joints":
            options[key] = _per_joint(value, name, len(joints))
    return LoopOptions(**options)


def _per_joint(value: object, name: str, count: int) -> tuple[float, ...]:
    numbers = value if isinstance(value, list | tuple) else [value] * count
    if len(numbers) != count:
        raise VertexRayError(
            f"{name} must be one number, or {count} as in guard.joints; got {len(numbers)}"
        )
    return tuple(values.number(number, name, 1e-6, 1e9) for number in numbers)
