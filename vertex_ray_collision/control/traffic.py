"""The ways that the arms of one robot have been proved on, for each other to keep out of."""

from typing import NamedTuple

from ..robot.robot import Robot
from ..values import Bools, Floats


class Reservation(NamedTuple):
    """Where one arm may yet be. It may stop anywhere on that way, as when it is blocked.

    Attributes:
        joints: Which of the robot's joints are this arm's.
        bodies: The names of what they move.
        places: On its way to rest, (n, joints).
        doubt: By how much each joint may be off that.
    """

    robot: Robot
    joints: Bools
    bodies: list[str]
    places: Floats
    doubt: Floats


class Traffic:
    """Is shared by the guards of several arms, which take their steps in one thread."""

    def __init__(self) -> None:
        self._reservations: dict[object, Reservation] = {}

    def reserve(self, arm: object, reservation: Reservation) -> None:
        """Replaces an arm's reservation."""
        self._reservations[arm] = reservation

    def release(self, arm: object) -> None:
        """Takes note that an arm is no longer commanded. It then counts as any unguarded joint."""
        self._reservations.pop(arm, None)

    def besides(self, arm: object, robot: Robot) -> list[Reservation]:
        """Returns the reservations of the other arms."""
        others = (it for owner, it in self._reservations.items() if owner is not arm)
        return [it for it in others if it.robot is robot and it.bodies]
