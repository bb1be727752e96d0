"""The outcome of one tick."""

from dataclasses import dataclass, field
from typing import NamedTuple

from ..scene.results import Contact
from ..scene.snapshot import Snapshot

CLEAR, COLLISION, UNKNOWN = "clear", "collision", "unknown"


class Cause(NamedTuple):
    """One reason for `unknown`.

    Attributes:
        subject: What it concerns, such as a topic or an obstacle.
        reason: What is wrong, and the fix.
        frame: The TF frame at fault, if there is one.
        age: The seconds since that frame was last heard of, if it is stale.
        bodies: The bodies that have no pose because of it. Without any, all bodies are in doubt.
    """

    subject: str
    reason: str
    frame: str = ""
    age: float | None = None
    bodies: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{self.subject}: {self.reason}"


@dataclass(frozen=True, eq=False)
class Verdict:
    """What a tick found. It never changes, so other threads may measure and draw it.

    Attributes:
        stamp: The time of the links' poses, in nanoseconds.
        snapshot: The scene that was checked, or None if the check itself failed.
        frame: The fixed frame, which all poses and points are in.
        swept: The pairs that touched only on the way here, each with its fraction of that way.
        expires: The steady time at which the oldest pose goes stale, in nanoseconds.
        names_version: Changes whenever a body comes or goes.
        common: The scene at `stamp`. It is `snapshot` unless some transforms are newer than that.
    """

    stamp: int
    causes: list[Cause]
    snapshot: Snapshot | None = None
    frame: str = ""
    contacts: list[Contact] = field(default_factory=list)
    swept: dict[tuple[str, str], float] = field(default_factory=dict)
    expires: int = 0
    names_version: int = -1
    common: Snapshot | None = None

    @property
    def state(self) -> str:
        """Clear, collision or unknown. A known collision outranks unknown."""
        if self.contacts or self.swept:
            return COLLISION
        return UNKNOWN if self.causes or self.snapshot is None else CLEAR

    @property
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
