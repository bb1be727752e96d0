"""A scene as one arm sees it: with only the pairs that this arm answers for."""

from collections.abc import Collection
from functools import cached_property

from ..scene.snapshot import Snapshot
from .jacobians import Jacobians
from .traffic import Reservation


class Views:
    """Builds each view once, for all the steps that see this scene."""

    def __init__(self, whole: Snapshot, jacobians: Jacobians) -> None:
        self.whole, self._jacobians = whole, jacobians
        self._across: dict[tuple[str, ...], Snapshot] = {}  # by the other arm's bodies

    @cached_property
    def moved(self) -> list[str]:
        """The names of the bodies that this arm moves."""
        return [body.name for body in self.whole.robot_bodies if self._jacobians.moves(body.holder)]

    @cached_property
    def own(self) -> Snapshot:
        """The pairs that have one of those."""
        return self.whole.focused(self.moved)

    def across(self, other: Reservation) -> Snapshot:
        """Returns the pairs of this arm with another."""
        if (key := tuple(other.bodies)) not in self._across:
            self._across[key] = self.between(self.moved, other)
        return self._across[key]

    def between(self, bodies: Collection[str], other: Reservation) -> Snapshot:
        """Returns the pairs of some of this arm's bodies with another arm."""
        return self.whole.focused(bodies, [name for name in other.bodies if name in self.whole])
