"""The outcome of one tick."""

from dataclasses import dataclass, field

import numpy as np

from ..scene.layout import Snapshot
from ..scene.results import Clearance, Contact
from .arrangement import Arrangement, Cause

CLEAR, COLLISION, UNKNOWN = "clear", "collision", "unknown"


@dataclass(frozen=True, eq=False)
class Observation:
    """Where the bodies are at `stamp`, and the causes of all that is not known."""

    stamp: int
    arrangement: Arrangement
    snapshot: Snapshot
    causes: list[Cause]


@dataclass(frozen=True, eq=False)
class Verdict:
    """`seen` is None when the check itself failed; `causes` then says why."""

    stamp: int
    causes: list[Cause]
    seen: Observation | None = None
    contacts: list[Contact] = field(default_factory=list)
    swept: dict[tuple[str, str], float] = field(default_factory=dict)  # touched only on the way
    nearest: list[Clearance] = field(default_factory=list)  # as many as were asked for

    @property
    def state(self) -> str:
        """A known collision outranks unknown."""
        if self.contacts or self.swept:
            return COLLISION
        return UNKNOWN if self.causes or self.seen is None else CLEAR

    @property
    def frame(self) -> str:
        """The frame of all points."""
        return self.seen.arrangement.fixed_frame if self.seen else ""

    @property
    def colliding_pairs(self) -> list[tuple[str, str]]:
        """Now or on the way here."""
        return [*(contact.names for contact in self.contacts), *self.swept]

    def clearance(self, limit: float) -> float:
        """0 unless clear. Needs `nearest`."""
        return min((near.distance for near in self.nearest), default=limit) * (self.state == CLEAR)

    def body_states(self) -> dict[str, str]:
        """A body is clear only if it and all its partners have poses and are apart."""
        if self.seen is None:
            return {}
        layout = self.seen.snapshot.layout
        all_in_doubt = any(not cause.bodies for cause in self.causes)
        states = dict.fromkeys(layout.names, UNKNOWN if all_in_doubt else CLEAR)
        if self.causes:
            missing, rows = ~self.seen.snapshot.known, len(layout.checked)
            doubt = missing.copy()
            doubt[:rows] |= layout.checked[:, missing].any(axis=1)
            doubt |= layout.checked[missing[:rows]].any(axis=0)
            states.update((layout.names[i], UNKNOWN) for i in np.flatnonzero(doubt))
        states.update((name, COLLISION) for pair in self.colliding_pairs for name in pair)
        return states
