"""Notices when a publisher goes while it keeps obstacles moving, or alive by their lifetimes.

Such obstacles would stand still or expire, although the things that they stand for do neither.
"""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field

from ...errors import listed
from ...wire.cdr import SECOND
from ...wire.markers import Action, Marker
from ...world.cause import Cause, Doubt
from ...world.time import Time
from ..messages import Publisher
from ..stream import Stream
from .names import concerns, content_of, name_of

_LAST_MOMENTS = 2 * SECOND  # from a publisher's last message until the graph shows that it left
_LEASES = range(8 * SECOND, 25 * SECOND)  # likewise, if it was killed


@dataclass(eq=False)
class _Channel:
    """What one publisher sends in one namespace. Times are elapsed ones.

    Attributes:
        senders: The publishers in the graph that it may be.
        heard: The time of its last message, and `period` the time since the one before.
        live: The time until which each obstacle moves, or lives, by what it has sent.
        contents: What it last sent for each obstacle, and when, even if it has deleted that since.
        moved: When it last moved each obstacle. The empty name is for replacing one by another.
        has_deleted: Whether it has deleted one since it last added any.
    """

    publisher: str
    senders: frozenset[Publisher]
    heard: int
    period: int | None = None
    live: dict[str, int] = field(default_factory=dict)
    contents: dict[str, tuple[Hashable, int]] = field(default_factory=dict)
    moved: dict[str, int] = field(default_factory=dict)
    has_deleted: bool = False

    def add(self, added: Mapping[str, Marker], now: int) -> None:
        """Take what a message adds. An obstacle moves once it has changed twice in a short time."""
        moved = {}
        for name, marker in added.items():
            before, content = self.contents.get(name), content_of(marker)
            self.contents[name] = content, now
            key = name if before else ""
            has_changed = before[0] != content if before else self.has_deleted
            if marker.lifetime > 0:
                self.live[name] = now + marker.lifetime
            elif has_changed:
                moved[key] = now
                if now - self.moved.get(key, -2 * _LAST_MOMENTS) <= _LAST_MOMENTS:
                    self.live[name] = now
            elif self.live.get(name, now) > now:  # it has lost its lifetime
                del self.live[name]
        self.moved |= moved
        self.has_deleted = False

    def delete(self, marker: Marker) -> None:
        """Take a marker that deletes obstacles."""
        if marker.action == Action.DELETE:
            names = {name_of(marker)} & self.contents.keys()
        else:
            names = {name for name in self.contents if concerns(marker, name)}
        self.has_deleted |= bool(names)
        for name in names:
            self.live.pop(name, None)

    def live_at(self, time: int) -> set[str]:
        """Return the obstacles that it kept up to date then. A single message keeps none."""
        return {n for n, end in self.live.items() if end >= time and self.period is not None}


@dataclass(eq=False)
class _Orphans:
    """The obstacles that were live when some publishers left, or when their channel fell silent."""

    channel: _Channel
    gone: set[Publisher]
    names: set[str]
    is_silent: bool
    time: int

    @property
    def nodes(self) -> set[str]:
        return {publisher.node for publisher in self.gone}


class Trackers:
    """Keeps orphans in doubt until their node is heard again, or they are sent again or deleted."""

    def __init__(self, stream: Stream, time: Time) -> None:
        self._stream, self._time = stream, time
        self._channels: dict[tuple[str, str], _Channel] = {}  # by publisher and namespace
        self._heard: dict[str, int] = {}  # by publisher
        self._orphans: list[_Orphans] = []
        self._living: tuple[Publisher, ...] | None = None  # as of the last search

    def hear(
        self, publisher: str, senders: frozenset[Publisher], added: Mapping[str, Marker]
    ) -> None:
        """Take what a message adds."""
        self._heard[publisher] = now = self._time.elapsed
        by_namespace: dict[str, dict[str, Marker]] = {}
        for name, marker in added.items():
            by_namespace.setdefault(marker.ns, {})[name] = marker
        renamed = []  # the channels that go on under new names
        for namespace, markers in by_namespace.items():
            channel = self._channel(publisher, namespace, senders)
            if not markers.keys() <= channel.contents.keys():
                renamed.append(channel)
            channel.add(markers, now)
        for orphans in self._orphans:
            if publisher == orphans.channel.publisher and (publisher or orphans.is_silent):
                is_back = True
            else:
                has_restarted = orphans.nodes <= {it.node for it in senders - orphans.gone}
                is_back = has_restarted or orphans.channel in renamed
            orphans.names -= set(orphans.names) if is_back else added.keys()

    def delete(self, marker: Marker) -> None:
        """Take a marker that deletes obstacles, also such as have expired."""
        for channel in self._channels.values():
            channel.delete(marker)
        for orphans in self._orphans:
            orphans.names = {name for name in orphans.names if not concerns(marker, name)}

    def update(self, heartbeat: int) -> None:
        """Find the orphans. With a `heartbeat`, a publisher that is silent for longer has left."""
        now, living = self._time.elapsed, self._stream.publishers
        if living is self._living and not heartbeat:
            return
        self._living, ids = living, {publisher.id for publisher in living}
        for channel in self._channels.values():
            silence = now - self._heard[channel.publisher]
            is_silent = 0 < heartbeat < silence
            gone = {it for it in channel.senders if is_silent or it.id not in ids}
            if not gone:
                continue
            may_be_killed = now - channel.heard in _LEASES
            stopped = channel.heard if is_silent or may_be_killed else now - _LAST_MOMENTS
            self._orphans.append(_Orphans(channel, gone, channel.live_at(stopped), is_silent, now))
            channel.senders -= gone

    def tidy(self) -> None:
        """Forget what can no longer be a cause."""
        since = self._time.elapsed - _LEASES.stop
        self._orphans = [orphans for orphans in self._orphans if orphans.names]
        for channel in self._channels.values():
            channel.live = {name: end for name, end in channel.live.items() if end >= since}
            channel.contents = {
                name: it
                for name, it in channel.contents.items()
                if it[1] >= since or name in channel.live
            }
            channel.moved = {name: time for name, time in channel.moved.items() if time >= since}
        self._channels = {
            key: it for key, it in self._channels.items() if it.live or it.heard >= since
        }
        self._heard = {publisher: self._heard[publisher] for publisher, _ in self._channels}

    def causes(self) -> list[Cause]:
        """Return a cause for each publisher that has gone, after a wait if that is unsure."""
        causes = []
        for orphans in self._orphans:
            channel, names = orphans.channel, listed(sorted(orphans.names), 3)
            is_silent = self._time.elapsed - channel.heard > 2 * (channel.period or 0)
            is_overdue = self._time.elapsed - orphans.time > self._time.timeout
            if names and (is_silent or is_overdue or not channel.senders):
                reason = (
                    f"the publisher ({listed(sorted(orphans.nodes))}) that kept {names} up to date "
                    "has gone; start it again, or delete them"
                )
                causes.append(Cause(Doubt.STALE, "obstacles", reason))
        return causes

    def _channel(self, publisher: str, namespace: str, senders: frozenset[Publisher]) -> _Channel:
        now, channel = self._time.elapsed, self._channels.get((publisher, namespace))
        if channel and (publisher or channel.senders & senders):
            channel.senders, channel.heard, channel.period = senders, now, now - channel.heard
        else:
            channel = self._channels[publisher, namespace] = _Channel(publisher, senders, now)
        self._living = None  # one of the senders may have left already
        return channel
