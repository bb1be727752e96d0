"""What every input of the monitor is, and what they all share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass, field

from ..errors import listed
from ..settings.parameters import Settings
from ..tf.buffer import Buffer
from ..tf.lookup import Lookup
from ..values import Floats
from ..wire.cdr import SECOND
from ..world.cause import Cause
from ..world.framed_scene import FramedScene
from .messages import Message, Publisher

_MOST_LOOKUPS = 16  # that are kept, since finding their paths costs more than using them


@dataclass(slots=True)
class Time:
    """The monitor's clocks, in nanoseconds, as of the last inputs.

    Attributes:
        now: The node's time, which stamps are in. It may be simulated, stand still and jump.
        elapsed: Runs as `now` does, but never jumps back.
        steady: Real time, which neither stands still nor jumps.
        pause: The steady time between the last two deliveries of inputs.
        silence: The steady time since simulated time was last heard. `now` may be that far behind.
        jumps: How often `now` has jumped back.
    """

    now: int = 0
    elapsed: int = 0
    steady: int = 0
    pause: int = 0
    silence: int = 0
    jumps: int = 0


@dataclass(slots=True)
class Context:
    """What a source works with. Only the thread that runs the monitor may touch it.

    Attributes:
        loader: Runs slow work beside the ticks. That work must not touch the context.
        warn: Takes a line for the log, and returns at once.
        publishers: The living publishers, by topic.
    """

    settings: Settings
    scene: FramedScene
    loader: Executor
    warn: Callable[[str], None]
    time: Time = field(default_factory=Time)
    buffer: Buffer = field(default_factory=Buffer)
    publishers: dict[str, tuple[Publisher, ...]] = field(default_factory=dict)
    _lookups: dict[object, Lookup] = field(default_factory=dict, init=False)

    @property
    def timeout(self) -> int:
        """The parameter `tf_timeout`, in nanoseconds."""
        return int(self.settings.tf_timeout * SECOND)

    @property
    def longest_age(self) -> int:
        """How old by the node's time a pose may be and still be fresh, in nanoseconds."""
        return max(self.timeout - self.time.silence, 0)

    def fresh_poses(
        self, fixed: str, links: Mapping[str, str], others: Mapping[str, str]
    ) -> dict[str, Floats]:
        """Return the newest pose in the frame `fixed` of each of these frames that has a fresh one.

        Args:
            links: The robot's frames, by the names that the result has for them.
            others: Further frames, likewise.
        """
        key = fixed, tuple(links.values()), tuple(others.values())
        if key not in self._lookups:
            if len(self._lookups) >= _MOST_LOOKUPS:
                self._lookups.clear()
            self._lookups[key] = Lookup(self.buffer, *key)
        lookup = self._lookups[key]
        located = lookup.locate(self.time.now, self.longest_age)
        poses, gaps, _ = lookup.newest() or located
        return {name: poses[row] for row, name in enumerate([*links, *others]) if row not in gaps}

    def node_names(self, ids: Iterable[str]) -> str:
        """Return the names of these publishers' nodes, for a message."""
        nodes = {p.id: p.node for of_topic in self.publishers.values() for p in of_topic}
        return listed(sorted(nodes[id] for id in ids if id in nodes))


class Source(ABC):
    """One input. It changes the scene, and says why its part may be incomplete, old or in doubt.

    No method may block or take long: slow work goes to `context.loader`.
    """

    topics: tuple[str, ...] = ()

    def __init__(self, context: Context) -> None:
        self.context = context

    @abstractmethod
    def receive(self, message: Message) -> None:
        """Take a message on one of `topics`. If this raises, the message counts as lost."""

    @abstractmethod
    def lose(self, topic: str, publisher: str, reason: str) -> None:
        """Learn that a message was lost or unreadable. `publisher` is empty if it is not known."""

    @abstractmethod
    def causes(self) -> list[Cause]:
        """Return all that keeps this source's part of the scene from being known now."""

    def publishers_changed(self, topic: str) -> None:  # noqa: B027
        """Learn that `context.publishers` has changed for one of `topics`."""

    def update(self) -> None:  # noqa: B027
        """Bring the scene up to date. This runs after each delivery of inputs, even of none."""

    def tidy(self) -> None:  # noqa: B027
        """Forget what is no longer needed. This runs about once a second."""

    def prepare(self, settings: Settings, given: Collection[str]) -> Callable[[], None]:
        """Return the quick step that changes this source to new settings.

        This part runs in another thread and changes nothing, so it may be slow. It refuses the
        settings by raising VertexRayError.
        """
        return lambda: None
