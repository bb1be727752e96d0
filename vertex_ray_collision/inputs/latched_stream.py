"""A latched topic, on which each living publisher's last message stands."""

from collections.abc import Iterable, Iterator

from ..wire.cdr import SECOND
from ..world.time import Time
from .messages import Input, Message, Publisher, RollCall
from .stream import Stream

# A roll call ends early once all have answered, but some publishers may have latched nothing.
_SHORTEST_ROLL_CALL, _LONGEST_ROLL_CALL = SECOND // 2, 3 * SECOND
_MOST_HELD = 10_000


class LatchedStream(Stream):
    """Knows which messages stand, so that its source can see whether they contradict each other.

    Where a message's publisher cannot be found in the graph, it may be an update or a rival's, and
    its publisher may be the one that has left. The node then subscribes again (a roll call), and
    the messages that do not come again are dropped.
    """

    def __init__(self, topic: str, time: Time) -> None:
        super().__init__(topic, time)
        self._held: dict[str | bytes, Message] = {}  # by publisher, or else by content
        self._is_shared = False  # whether there have been several publishers since a roll call
        self._is_unsure = False
        self._answered: set[str | bytes] | None = None  # in the roll call that is under way
        self._answers = self._waited = 0

    @property
    def standing(self) -> list[Message]:
        """The last message of each publisher that may be living, oldest first."""
        held = list(self._held.values())
        return held if self._is_shared or all(it.publisher for it in held) else held[-1:]

    @property
    def needs_roll_call(self) -> bool:
        """Whether the node should subscribe again, and then deliver a RollCall."""
        return self._is_unsure and self._answered is None

    def ask_again(self) -> None:
        """Ask for a roll call."""
        self._is_unsure = True

    def admit(self, inputs: Iterable[Input]) -> Iterator[Input]:
        """Yield what the topic's source is to get, given what has arrived."""
        for item in super().admit(inputs):
            if isinstance(item, RollCall):
                self._is_unsure, self._answered = False, set()
                self._answers = self._waited = 0
                continue
            if isinstance(item, Message):
                self._hold(item)
            yield item

    def update(self) -> Iterable[Input]:
        """End a roll call once all publishers have answered, or have had the time to."""
        if (answered := self._answered) is not None:
            self._waited += min(self._time.pause, _SHORTEST_ROLL_CALL // 2)  # a stall is no wait
            is_complete = self._answers >= sum(not it.mismatch for it in self.publishers)
            if self._waited >= (_SHORTEST_ROLL_CALL if is_complete else _LONGEST_ROLL_CALL):
                self._held = {key: it for key, it in self._held.items() if key in answered}
                self._answered = None
                self._is_shared = len(self.publishers) > 1 or (self._is_shared and self._is_unsure)
        return ()

    def _hold(self, message: Message) -> None:
        key = message.publisher or message.data
        is_new = self._held.pop(key, None) is None
        self._held[key] = message
        self._is_unsure |= is_new and not message.publisher and len(self._held) > 1
        if self._answered is not None:
            self._answered.add(key)
            self._answers += 1
        if len(self._held) > _MOST_HELD:
            del self._held[next(iter(self._held))]

    def _list(self, publishers: tuple[Publisher, ...]) -> None:
        living = {publisher.id for publisher in publishers}
        gone = {publisher.id for publisher in self.publishers} - living
        self._held = {key: it for key, it in self._held.items() if key not in gone}
        self._is_unsure |= bool(gone) and not living.issuperset(self._held)
        self._is_shared |= len(publishers) > 1
        super()._list(publishers)
