"""Applies the messages on ~/obstacles, and notices when some were lost or contradict each other."""

from collections import deque

import numpy as np

from ... import limits
from ...errors import explain
from ...geometry import poses
from ...wire import markers
from ...wire.markers import Action, Marker
from ...world.cause import Cause, Doubt
from ..discovery import LONGEST_SAFE_PAUSE, REDISCOVERY
from ..late_starts import LateStarts
from ..messages import HEARD_LATE, HISTORY_CUT_SHORT, Loss, Message
from ..source import Context, Source
from .disputes import Disputes
from .obstacles import Obstacles

TOPIC = "~/obstacles"
_MOST_WAITING = 1000  # messages
_MARKERS_PER_DELIVERY = 400  # after these, some 20 ms of work, no further message is begun


class MarkerSource(Source):
    """Markers are changes, so one that was lost leaves the scene in doubt until DELETEALL."""

    topics = (TOPIC,)

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._obstacles = Obstacles(context)
        self._waiting: deque[Message | Loss] = deque()
        self._loss = ""
        self._had_publishers = False
        self._deaf_until = -1  # the steady time until which a new publisher may be an old one
        self._disputes = Disputes(context, TOPIC)
        self._late_starts = LateStarts()

    def receive(self, message: Message) -> None:
        """Queue a MarkerArray."""
        self._had_publishers = True
        self._enqueue(message)

    def lose(self, topic: str, publisher: str, reason: str) -> None:
        """Queue the loss, since only a DELETEALL that comes after it makes up for it."""
        self._enqueue(Loss(topic, reason))

    def publishers_changed(self, topic: str) -> None:
        """Count what a publisher that cannot reach us may have sent as lost."""
        self._had_publishers |= bool(self.context.publishers[topic])
        if mismatch := self._mismatch():
            self.lose(topic, "", mismatch)

    def update(self) -> None:
        """Apply a bounded number of markers, and leave the rest for the next delivery."""
        self._notice_stall()
        count = 0
        while self._waiting and count < _MARKERS_PER_DELIVERY:
            item = self._waiting.popleft()
            if isinstance(item, Loss):
                if item.reason in (HEARD_LATE, HISTORY_CUT_SHORT):
                    self._late_starts.expect(item.reason)
                else:
                    self._loss = item.reason
                continue
            self._late_starts.hear(item.publisher)
            try:
                count += 1 + self._apply(markers.decode(item.data), item.publisher)
            except Exception as error:  # whatever it was, an obstacle may have been lost with it
                self._loss = f"a message on {TOPIC} could not be read ({explain(error)})"
        self._obstacles.update(expire=not self._waiting)

    def tidy(self) -> None:
        """Forget the disputes that are over."""
        self._disputes.tidy()

    def causes(self) -> list[Cause]:
        """Return why an obstacle may be missing, out of date or in doubt."""
        causes = self._obstacles.causes() + self._disputes.causes()
        if loss := self._loss or self._late_starts.reason():
            fix = "send DELETEALL with an empty ns, and then all obstacles again"
            causes.append(Cause(Doubt.LOST, "obstacles", f"{loss}; {fix}"))
        if self._waiting:
            causes.append(
                Cause(
                    Doubt.LOADING, "obstacles", "messages are still waiting; send them less often"
                )
            )
        return causes

    def _mismatch(self) -> str:
        unheard = (p for p in self.context.publishers.get(TOPIC, ()) if p.mismatch)
        return next((f"the publisher {p.node} {p.mismatch}" for p in unheard), "")

    def _notice_stall(self) -> None:
        """A node that stands still for long is dropped by its peers, which then send it nothing."""
        time = self.context.time
        if time.pause > LONGEST_SAFE_PAUSE:
            self._deaf_until = time.steady + REDISCOVERY
        if time.steady <= self._deaf_until and self._had_publishers:
            self._deaf_until = -1
            self.lose(TOPIC, "", "the node stood still for so long that it may have missed some")

    def _enqueue(self, item: Message | Loss) -> None:
        if len(self._waiting) == _MOST_WAITING:
            self._waiting.popleft()  # the oldest, so that any DELETEALL to come makes up for it
            self._loss = f"messages on {TOPIC} came too fast, and some were dropped"
        self._waiting.append(item)

    def _apply(self, received: list[Marker], publisher: str) -> int:
        """Return the number of markers. What is deleted and added again loads nothing."""
        if not received:
            return 0
        by_name = self._obstacles.by_name
        with np.errstate(all="ignore"):  # a bad pose is refused when its marker is added
            placed = poses.from_quaternions(np.array([m.pose for m in received]).reshape(-1, 7))
        deleted: dict[str, Marker] = {}
        added: dict[str, int] = {}  # each one's last place in the message
        for index, marker in enumerate(received):
            name = f"{marker.ns}/{marker.id}"
            self._disputes.settle(marker)
            if marker.action == Action.DELETEALL:
                deleted |= {n: marker for n, o in by_name.items() if marker.ns in ("", o.marker.ns)}
                added = {n: i for n, i in added.items() if marker.ns not in ("", received[i].ns)}
                if not marker.ns:
                    self._loss, self._late_starts = self._mismatch(), LateStarts()
            elif marker.action == Action.DELETE:
                deleted[name] = marker
                added.pop(name, None)
            else:
                added[name] = index
        self._late_starts.note_names(publisher, set(added))
        for name, marker in deleted.items():
            if name in by_name and name not in added:
                self._disputes.note(name, by_name[name], marker, publisher)
                self._obstacles.remove(name)
        for name, index in added.items():
            if name in by_name:
                self._disputes.note(name, by_name[name], received[index], publisher)
            elif len(by_name) >= limits.BODIES:
                self._loss = f"obstacles past the limit of {limits.BODIES:,} were dropped"
                continue
            self._obstacles.add(name, received[index], placed[index].copy(), publisher)
        return len(received)
