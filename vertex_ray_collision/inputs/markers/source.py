"""Applies the messages on ~/obstacles, and says when they may not tell the whole truth."""

from collections import deque
from typing import NamedTuple

import numpy as np

from ... import limits
from ...errors import explain
from ...geometry import poses
from ...wire import markers
from ...wire.cdr import SECOND
from ...wire.markers import Action, Marker
from ...world.cause import Cause, Doubt
from ...world.changes import Change
from ..change_stream import ChangeStream
from ..late_starts import LateStarts
from ..messages import LateStart, Loss, Message, Publisher
from ..source import Context, Source
from .disputes import Disputes
from .names import concerns, content_of, name_of
from .obstacles import Obstacles
from .trackers import Trackers

TOPIC = "~/obstacles"
_MOST_WAITING = 1000  # messages
_MARKERS_PER_DELIVERY = 400  # after these, some 20 ms of work, no further message is begun


class _Received(NamedTuple):
    message: Message
    senders: frozenset[Publisher]


class MarkerSource(Source):
    """The obstacles on ~/obstacles. A lost message leaves the scene in doubt until DELETEALL."""

    def __init__(self, context: Context) -> None:
        self._stream = ChangeStream(TOPIC, context.time)
        super().__init__(context, self._stream)
        self._obstacles = Obstacles(context)
        self._waiting: deque[_Received | Loss | LateStart] = deque()
        self._loss = ""
        self._heard: int | None = None  # the elapsed time of the last message
        self._late_starts = LateStarts(context.time)
        self._disputes = Disputes(self._stream, context.time)
        self._trackers = Trackers(self._stream, context.time)

    @property
    def gives_obstacles(self) -> bool:
        """Whether any message has come."""
        return self._heard is not None

    def receive(self, message: Message) -> None:
        """Queue a MarkerArray."""
        self._heard = self.context.time.elapsed
        self._enqueue(_Received(message, self._stream.senders(message)))

    def lose(self, loss: Loss) -> None:
        """Queue the loss, since only a DELETEALL that comes after it makes up for it."""
        self._enqueue(loss)

    def start_late(self, start: LateStart) -> None:
        """Queue the late start, in its place among the messages."""
        self._enqueue(start)

    def update(self) -> list[Change]:
        """Apply a bounded number of markers, and leave the rest for the next delivery."""
        count = 0
        while self._waiting and count < _MARKERS_PER_DELIVERY:
            item = self._waiting.popleft()
            if isinstance(item, LateStart):
                self._late_starts.add(item)
            elif isinstance(item, Loss):
                self._loss = item.reason
            else:
                count += 1 + self._take(*item)
        if not self._waiting:
            self._trackers.update(int(self.context.settings.obstacle_timeout * SECOND))
        return self._obstacles.update(expire=not self._waiting)

    def tidy(self) -> None:
        """Forget what is over."""
        self._disputes.tidy(self._obstacles.markers)
        self._trackers.tidy()

    def causes(self) -> list[Cause]:
        """Return why an obstacle may be missing, out of date or in doubt."""
        causes = self._obstacles.causes() + self._disputes.causes() + self._trackers.causes()
        if loss := self._loss or self._late_starts.reason():
            fix = "send DELETEALL with an empty ns, and then all obstacles again"
            causes.append(Cause(Doubt.LOST, "obstacles", f"{loss}; {fix}"))
        if self._waiting:
            reason = "messages are still waiting; send them less often"
            causes.append(Cause(Doubt.LOADING, "obstacles", reason))
        timeout, now = self.context.settings.obstacle_timeout, self.context.time.elapsed
        if timeout and (self._heard is None or now - self._heard > timeout * SECOND):
            reason = f"no message within obstacle_timeout ({timeout:g} s); check its publisher"
            causes.append(Cause(Doubt.STALE, "obstacles", reason))
        return causes

    def _enqueue(self, item: _Received | Loss | LateStart) -> None:
        if len(self._waiting) == _MOST_WAITING:
            self._waiting.popleft()  # the oldest, so that any DELETEALL to come makes up for it
            self._loss = f"messages on {TOPIC} came too fast, and some were dropped"
        self._waiting.append(item)

    def _take(self, message: Message, senders: frozenset[Publisher]) -> int:
        """Apply one message, and return its number of markers."""
        try:
            received = markers.decode(message.data)
            self._apply(received, message, senders)
        except Exception as error:  # whatever it was, an obstacle may have been lost with it
            self._loss = f"a message on {TOPIC} could not be read ({explain(error)})"
            return 0
        return len(received)

    def _apply(
        self, received: list[Marker], message: Message, senders: frozenset[Publisher]
    ) -> None:
        """Apply the net effect of a message, so that what it deletes and adds is not rebuilt."""
        present = self._obstacles.markers
        deleted: dict[str, Marker] = {}
        added: dict[str, Marker] = {}
        for marker in received:
            self._disputes.settle(marker)
            if marker.action == Action.DELETEALL:
                deleted |= {name: marker for name in present if concerns(marker, name)}
                added = {name: it for name, it in added.items() if not concerns(marker, name)}
                self._start_afresh(marker, message.publisher)
            elif marker.action == Action.DELETE:
                deleted[name_of(marker)] = marker
                added.pop(name_of(marker), None)
            else:
                added[name_of(marker)] = marker
                continue
            self._trackers.delete(marker)
        self._trackers.hear(message.publisher, senders, added)
        self._tell_late_starts(message.publisher, added)
        for name, marker in deleted.items():
            if name in present and name not in added:
                self._disputes.hear(name, present[name], marker, message)
                self._obstacles.remove(name)
        rows = np.array([marker.pose for marker in added.values()]).reshape(-1, 7)
        with np.errstate(all="ignore"):  # a bad pose is refused when its marker is added
            placed = poses.from_quaternions(rows)
        for (name, marker), pose in zip(added.items(), placed, strict=True):
            if name not in present and len(present) >= limits.BODIES:
                self._loss = f"obstacles past the limit of {limits.BODIES:,} were dropped"
                continue
            self._disputes.hear(name, present.get(name), marker, message)
            self._obstacles.add(name, marker, pose.copy())

    def _start_afresh(self, wipe: Marker, publisher: str) -> None:
        """End the doubt about a DELETEALL's publisher or, if its ns is empty, about all."""
        self._late_starts.end(publisher if wipe.ns else None)
        if not wipe.ns:
            self._loss = self._stream.mismatch

    def _tell_late_starts(self, publisher: str, added: dict[str, Marker]) -> None:
        if added and self._late_starts.is_doubted(publisher):
            lifetimes = [marker.lifetime for marker in added.values()]
            contents = {name: content_of(marker) for name, marker in added.items()}
            self._late_starts.hear(publisher, contents, max(lifetimes) if min(lifetimes) > 0 else 0)
