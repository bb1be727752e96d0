"""What every input of the monitor is, and what it may look at."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass

from ..settings.parameters import Settings
from ..tf.buffer import Buffer
from ..world.cause import Cause
from ..world.changes import Change
from ..world.framed_scene import FramedScene
from ..world.time import Time
from ..world.tracker import Tracker
from .messages import LateStart, Loss, Message
from .stream import Stream


@dataclass(frozen=True)
class Context:
    """What a source may look at, in the monitor's thread. It changes the scene only by `update`.

    Attributes:
        tracker: Has the transforms, and gives poses.
        loader: Runs slow work beside the ticks. That work must not touch the context.
        warn: Takes a line for the log, and returns at once.
    """

    time: Time
    scene: FramedScene
    tracker: Tracker
    loader: Executor
    warn: Callable[[str], None]

    @property
    def settings(self) -> Settings:
        """The parameters as they are now."""
        return self.scene.settings

    @property
    def buffer(self) -> Buffer:
        """The transforms."""
        return self.tracker.buffer


class Source(ABC):
    """One input. It decodes messages, and returns changes to the scene and causes of `unknown`.

    No method may block or take long: slow work goes into a `Loading`.

    Attributes:
        streams: Its topics. The kind of each stream says how messages on it build on each other.
    """

    def __init__(self, context: Context, *streams: Stream) -> None:
        self.context = context
        self.streams: Sequence[Stream] = streams

    @property
    def gives_obstacles(self) -> bool:
        """Whether it supplies obstacles, so that a scene that has none for now may be clear."""
        return False

    @abstractmethod
    def receive(self, message: Message) -> None:
        """Take a message of one of `streams`. If this raises, the message counts as lost."""

    @abstractmethod
    def lose(self, loss: Loss) -> None:
        """Learn that a message was lost or unreadable."""

    @abstractmethod
    def causes(self) -> list[Cause]:
        """Return all that keeps this source's part of the scene from being known now."""

    def start_late(self, start: LateStart) -> None:
        """Learn that a publisher's first messages were missed. By default, that is a loss."""
        if start.silence is None:
            self.lose(Loss(start.topic, start.reason))

    def publishers_changed(self, topic: str) -> None:  # noqa: B027
        """Learn that the publishers of one of `streams` have changed."""

    def update(self) -> Iterable[Change]:
        """Return the changes to the scene. This runs after each delivery, even of no inputs.

        If it raises, the answer is unknown until the node is restarted.
        """
        return ()

    def tidy(self) -> None:  # noqa: B027
        """Forget what is no longer needed. This runs about once a second."""

    def prepare(self, settings: Settings, given: Collection[str]) -> Callable[[], None]:
        """Return the quick step that changes this source to new settings.

        This part runs in another thread and changes nothing, so it may be slow. It refuses the
        settings by raising VertexRayError.
        """
        return lambda: None
