"""The options of a guard that runs between a commander and a controller."""

from dataclasses import dataclass

POSITION = "position"
KINDS = POSITION, "velocity"


@dataclass(frozen=True)
class LoopOptions:
    """The node's `guard.*`. Limits have one number for each of `joints`; times are seconds."""

    joints: tuple[str, ...]
    max_acceleration: tuple[float, ...]
    max_velocity: tuple[float, ...] | None = None
    input: str = POSITION
    output: str = POSITION
    rate: float = 100.0
    margin: float = 0.01
    latency: float = 0.02
    timeout: float = 0.02
    command_timeout: float = 0.1
    joint_states_timeout: float = 0.1
    max_deviation: float = 0.02
