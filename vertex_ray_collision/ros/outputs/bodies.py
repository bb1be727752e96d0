"""~/bodies/<name>/in_collision: one latched boolean per body, sent on change."""

import re
import threading
import time
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

from rclpy.node import Node

from ...answers.verdict import CLEAR, Verdict
from ...world.cause import Doubt
from .. import topics

_CREATION_SECONDS = 0.004  # per tick, for making and destroying publishers
MOST_BODY_NAMES = 20_000  # ever; the middleware keeps some memory for each topic name it has seen


@lru_cache(MOST_BODY_NAMES)
def topic_token(name: str) -> str:
    """Return a body's name as a valid part of a topic name."""
    token = re.sub(r"[^A-Za-z0-9]+", "_", name).strip("_")[:100]
    return token if token[:1].isalpha() else f"body_{token}".rstrip("_")


class BodyTopics:
    """The publishers. Making one is slow, so many new bodies get theirs over several ticks."""

    def __init__(self, node: Node, warn: Callable[[str], None]) -> None:
        self._node, self._warn = node, warn
        self._lock = threading.Lock()  # only `close` comes from another thread
        self._closed = False
        self._offered: object = None
        self._flags: Mapping[str, bool] = {}
        self._pending: list[str] = []  # the names whose publishers are to be made or destroyed
        self._publishers: dict[str, tuple[str, Any]] = {}  # token and publisher, by body
        self._tokens: set[str] = set()
        self._sent: dict[str, bool] = {}
        self._ever: set[str] = set()

    def is_due(self, verdict: Verdict) -> bool:
        """Return whether `publish` has anything to do for this verdict. It is quick."""
        if self._offered is None and any(it.kind is Doubt.STARTING for it in verdict.causes):
            return False  # the topics are on change, so they begin with a first real answer
        doubts = verdict.all_in_doubt or [cause.bodies for cause in verdict.causes]
        revision = verdict.snapshot.rules if verdict.snapshot and verdict.causes else None
        summary = verdict.names_version, verdict.colliding_pairs, doubts, revision
        changed, self._offered = summary != self._offered, summary
        return changed or bool(self._pending)

    def publish(self, verdict: Verdict) -> None:
        """Send each body's boolean if it has changed."""
        usual, others = verdict.body_states()
        names = verdict.snapshot.table if verdict.snapshot else self._flags
        flags = dict.fromkeys(names, usual != CLEAR)
        self.update(flags | dict.fromkeys(others, True))

    def update(self, flags: Mapping[str, bool]) -> None:
        """Send the booleans that have changed. A body that has gone is no longer known clear."""
        with self._lock:
            if self._closed:
                return
            if flags != self._flags:
                for name, sent in self._sent.items():
                    if flags.get(name, True) != sent:
                        self._send(name, not sent)
            if flags.keys() != self._flags.keys():
                # Names that are valid as they stand go first, and so keep their topics in a clash.
                new = flags.keys() - self._sent.keys()
                self._pending = sorted(new, key=lambda n: (topic_token(n) != n, n), reverse=True)
                self._pending += self._sent.keys() - flags.keys()
            self._flags = flags
            deadline = time.perf_counter() + _CREATION_SECONDS
            while self._pending and time.perf_counter() < deadline:
                name = self._pending.pop()
                if name in flags:
                    self._create(name)
                else:
                    self._destroy(name)

    def close(self) -> None:
        """Leave true as the last word on every topic."""
        with self._lock:
            self._closed = True
            for name in [name for name, sent in self._sent.items() if not sent]:
                self._send(name, True)

    def _create(self, name: str) -> None:
        if name not in self._ever:
            if len(self._ever) >= MOST_BODY_NAMES:
                return
            self._ever.add(name)
            if len(self._ever) == MOST_BODY_NAMES:
                self._warn(
                    f"after {MOST_BODY_NAMES:,} body names, new ones get no topic of their own. "
                    "They are still checked; reuse marker ids to keep the topics"
                )
        token, number = topic_token(name), 1
        while token in self._tokens:
            number += 1
            token = f"{topic_token(name)}_{number}"
        publisher = topics.publisher(self._node, "~/bodies/<name>/in_collision", token)
        self._publishers[name] = token, publisher
        self._tokens.add(token)
        self._send(name, self._flags[name])

    def _destroy(self, name: str) -> None:
        token, publisher = self._publishers.pop(name)
        self._node.destroy_publisher(publisher)
        self._tokens.remove(token)
        del self._sent[name]

    def _send(self, name: str, flag: bool) -> None:
        self._publishers[name][1].publish(topics.TRUE if flag else topics.FALSE)
        self._sent[name] = flag
