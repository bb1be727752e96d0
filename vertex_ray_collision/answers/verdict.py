"""The outcome of one tick."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..scene.results import Contact
from ..values import Floats
from ..world.framed_scene import FramedScene
from ..world.state import WorldState

CLEAR, COLLISION, UNKNOWN = "clear", "collision", "unknown"


@dataclass(frozen=True, eq=False)
class Verdict(WorldState):
    """A state of the world, with what collides in it.

    Attributes:
        swept: The pairs that touched only on the way here, each with its fraction of that way.
    """

    contacts: list[Contact] = field(default_factory=list)
    swept: dict[tuple[str, str], float] = field(default_factory=dict)

    @property
    def state(self) -> str:
        """Clear, collision or unknown. A known collision outranks unknown."""
        if self.contacts or self.swept:
            return COLLISION
        return UNKNOWN if self.causes or self.snapshot is None else CLEAR

    @cached_property
    def colliding_pairs(self) -> list[tuple[str, str]]:
        """The pairs that touch now, or did on the way here."""
        return [*(contact.names for contact in self.contacts), *self.swept]

    @property
    def all_in_doubt(self) -> bool:
        """Whether no body at all is known to be clear."""
        return self.snapshot is None or any(not cause.bodies for cause in self.causes)

    def body_states(self) -> tuple[str, dict[str, str]]:
        """Return the state of most bodies, and by name that of each other one.

        A body is clear only if it and all its partners have poses and are apart.
        """
        states: dict[str, str] = {}
        if self.snapshot and self.causes and not self.all_in_doubt:
            unplaced = [name for cause in self.causes for name in cause.bodies]
            states = dict.fromkeys([*unplaced, *self.snapshot.partners(unplaced)], UNKNOWN)
        states.update((name, COLLISION) for pair in self.colliding_pairs for name in pair)
        return UNKNOWN if self.all_in_doubt else CLEAR, states


def check_at(scene: FramedScene, frames: Mapping[str, Floats]) -> Verdict:
    """Return what the node would find with its frames at these poses, which must name them all."""
    snapshot = scene.place(
        np.array([frames[frame.name] for frame in scene.frames]).reshape(-1, 4, 4)
    )
    return Verdict(0, scene.causes(), snapshot, scene.fixed_frame, contacts=snapshot.contacts())
