"""One tick: from the inventory and TF to a verdict."""

import numpy as np

from ..errors import VertexRayError, listed
from ..scene.layout import Snapshot
from ..tf.buffer import CACHE_TIME, Buffer
from ..tf.lookup import Lookup
from ..tf.walk import Gap
from ..values import Floats
from ..wire.cdr import SECOND
from .arrangement import Arrangement, Cause, link_frames
from .inventory import Inventory
from .verdict import Observation, Verdict

_LEAD = SECOND  # localisers date their transforms ahead by up to about this much
_CLOCK_JITTER = SECOND // 100


class Monitor:
    """All times are the node's own, in nanoseconds."""

    def __init__(self, inventory: Inventory) -> None:
        self.inventory = inventory
        self.buffer = Buffer()
        self._time = 0
        self._jumped = False
        self._lookup: tuple[Arrangement, Lookup] | None = None
        self._previous: Observation | None = None

    @property
    def _timeout(self) -> int:
        return int(self.inventory.settings.tf_timeout * SECOND)

    def receive_transforms(self, message: bytes, static: bool, now: int) -> None:
        """A damaged message is counted and dropped; its frames go stale if that goes on."""
        self._follow_clock(now)
        try:
            self.buffer.add(message, static, now, now + self._timeout + _LEAD)
        except VertexRayError as error:
            self.buffer.count_drop(f"a TF message could not be read: {error}")

    def link_poses(self, seen: Observation, now: int) -> dict[str, Floats]:
        """Of all the URDF's links that have one, also those without geometry."""
        frames = link_frames(self.inventory.settings, seen.snapshot.layout.robot)
        lookup = Lookup(self.buffer, seen.arrangement.fixed_frame, list(frames.values()))
        poses, gaps, _ = lookup.locate(now, self._timeout)
        return {link: poses[i] for i, link in enumerate(frames) if i not in gaps}

    def observe(self, now: int, clock_fault: str) -> Observation:
        """The robot at its links' common time, and each obstacle at its own."""
        self._follow_clock(now)
        arrangement, causes = self.inventory.current(now)
        if self._jumped:
            clock_fault = "the clock jumped back, so all moving frames were forgotten"
        if clock_fault:
            causes.insert(0, Cause("clock", clock_fault))
        if self._lookup is None or self._lookup[0] is not arrangement:
            frames, held = [anchor.frame for anchor in arrangement.anchors], arrangement.held
            lookup = Lookup(self.buffer, arrangement.fixed_frame, frames[:held], frames[held:])
            self._lookup = arrangement, lookup
        poses, gaps, stamp = self._lookup[1].locate(now, self._timeout)
        known = np.ones(len(poses), dtype=bool)
        stranded: dict[Gap, list[str]] = {}
        for index, gap in sorted(gaps.items()):
            known[index] = False
            stranded.setdefault(gap, []).append(arrangement.layout.names[index])
        for (reason, frame, age), names in stranded.items():
            causes.append(Cause(listed(names, 3), reason, frame, age, tuple(names)))
        snapshot = Snapshot(arrangement.layout, poses @ arrangement.offsets, known)
        return Observation(now if stamp is None else stamp, arrangement, snapshot, causes)

    def check(self, now: int, clock_fault: str, near_count: int) -> Verdict:
        """Checks every pair whose poses are known, and measures the `near_count` nearest others."""
        seen, settings = self.observe(now, clock_fault), self.inventory.settings
        contacts = seen.snapshot.contacts()
        swept = self._sweep(seen) if settings.swept else {}
        for contact in contacts:
            swept.pop(contact.names, None)
        nearest = []
        if near_count:
            count = near_count + len(contacts)
            nearest = seen.snapshot.nearest(None, settings.clearance_limit, count)
        self._previous, self._jumped = seen, False
        return Verdict(seen.stamp, seen.causes, seen, contacts, swept, nearest)

    def tidy(self, now: int) -> None:
        """Forgets the frames that have long been silent and that nothing needs."""
        needed = []
        if self._previous:
            arrangement = self._previous.arrangement
            needed = [arrangement.fixed_frame, *(anchor.frame for anchor in arrangement.anchors)]
        self.buffer.tidy(now - max(CACHE_TIME, self._timeout), needed)

    def _follow_clock(self, now: int) -> None:
        if now < self._time - _CLOCK_JITTER:
            self.buffer.forget_moving()
            self._jumped, self._previous = True, None
        self._time = now

    def _sweep(self, seen: Observation) -> dict[tuple[str, str], float]:
        previous, after = self._previous, seen.snapshot
        if previous is None or previous.arrangement.fixed_frame != seen.arrangement.fixed_frame:
            return {}
        before = previous.snapshot
        if before.layout is not after.layout:  # bodies came or went; the others still moved
            poses, known = after.poses.copy(), np.zeros_like(after.known)
            for index, name in enumerate(after.layout.names):
                if (old := before.layout.index.get(name)) is not None:
                    poses[index], known[index] = before.poses[old], before.known[old]
            before = Snapshot(after.layout, poses, known)
        return after.sweep(before)
