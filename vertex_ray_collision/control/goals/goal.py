"""What all goals have in common."""

from typing import Any, NamedTuple, Protocol

from ...values import Floats
from ..course import Course
from ..situation import Situation


class Wish(NamedTuple):
    """What a goal asks of one step.

    Attributes:
        velocity: Of the joints.
        limit: What has slowed it already, in words.
        link: The link whose motion is meant. Without one, it is that of the joints.
        slides: Whether it may leave its direction to get along things.
        correction: The part of `velocity` that leads back to a path. It is slowed on its own.
        stride: The place on a trajectory before and after the step, if the commands are on it.
    """

    velocity: Floats
    limit: str = ""
    link: str = ""
    slides: bool = True
    correction: Floats | float = 0.0
    stride: tuple[Course, Course] | None = None


class Goal(Protocol):
    """Follows a commander over time."""

    def aim(self, command: Any) -> None:
        """Takes the newest command, which may be the last one again."""

    def wish(self, now: Situation) -> Wish:
        """Returns what is wanted for the next step."""
