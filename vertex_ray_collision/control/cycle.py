"""What goes into one cycle of the node's guard, and what comes of it."""

import enum
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from ..errors import explain
from ..scene.snapshot import Snapshot
from ..values import Floats
from .outputs import Point
from .safety_filter import STOPPED, Step

STARTING = "the guard has only just started"


@dataclass(frozen=True, eq=False)
class Observation:
    """The scene for the guard, or why there is none.

    Attributes:
        scene: It is complete, and takes joint values.
        expires: The steady time, in seconds, at which it goes stale.
        others: The joints that are not guarded but move a body, with their values by TF if known.
        by_tf: Works out the values of all joints that TF gives.
        frames: The frames that commands have lately been given in, each with its pose if fresh.
        age_of: Gives the seconds by which a body's pose was older than this observation.
    """

    scene: Snapshot | None = None
    problem: str = "the scene is unknown: it has not been checked yet"
    expires: float = -math.inf
    others: Mapping[str, float | None] = field(default_factory=dict)
    by_tf: Callable[[], Mapping[str, float]] = dict
    frames: Mapping[str, Floats | None] = field(default_factory=dict)
    age_of: Callable[[str], float] = lambda _: 0.0


class State(enum.Enum):
    """In all but the first, the robot brakes and is held."""

    FOLLOWING = enum.auto()
    IDLE = enum.auto()  # the commander is silent
    HELD = enum.auto()  # by the operator
    FAULT = enum.auto()
    CUT_OFF = enum.auto()  # the controller would misread the output, so it is let go once at rest
    IGNORED = enum.auto()  # it is inactive, and would jump to the braking if switched back on
    CLOSING = enum.auto()


class Cycle(NamedTuple):
    """What one cycle gives.

    Attributes:
        points: What to send to the controller, over the guarded joints. It may be nothing.
        step: What the guard did, over all the robot's joints, once it has taken the robot over.
    """

    state: State
    reason: str
    points: tuple[Point, ...] = ()
    step: Step | None = None

    @property
    def summary(self) -> str:
        """As `Step.state`."""
        return self.step.state if self.step else STOPPED

    @property
    def is_fault(self) -> bool:
        """Whether something other than silence, a pair or a joint's limit holds the robot."""
        is_faulty = self.state in (State.FAULT, State.CUT_OFF, State.IGNORED)
        return is_faulty or bool(self.step and self.step.is_fault)


def explain_failure(error: Exception) -> str:
    """Returns the reason to give for an exception that no input should cause."""
    return f"the guard failed ({explain(error)}); please report this"
