"""Passes the messages on the sensors' topics to a feed for each sensor."""

from collections.abc import Iterator

from ...settings.sensors import CLEAR_TOPIC, topic_types
from ...world.cause import Cause
from ...world.changes import Change
from ..messages import Loss, Message
from ..source import Context, Source
from ..stream import Stream
from .feed import Feed


class SensorSource(Source):
    """Each sensor of `sensors.*` keeps one obstacle, of its own name, up to date."""

    def __init__(self, context: Context) -> None:
        sensors = context.settings.sensors
        topics = (CLEAR_TOPIC, *topic_types(sensors)) if sensors else ()
        streams = {topic: Stream(topic, context.time) for topic in topics}
        super().__init__(context, *streams.values())
        self._feeds = [Feed(context, sensor, streams) for sensor in sensors]

    def receive(self, message: Message) -> None:
        """Queue a frame, take a CameraInfo, or forget what is remembered."""
        for feed in self._feeds:
            if message.topic == CLEAR_TOPIC:
                feed.forget()
            else:
                feed.frames.receive(message)

    def lose(self, loss: Loss) -> None:
        """The sensors on that topic are in doubt until their next good message."""
        for feed in self._feeds:
            feed.frames.lose(loss.topic, loss.reason)

    def update(self) -> Iterator[Change]:
        """Swap in the frames that are ready, and begin to prepare the newest ones."""
        for feed in self._feeds:
            yield from feed.update()

    def causes(self) -> list[Cause]:
        """Return a cause for each sensor that has no fresh, good frame in the scene."""
        return [cause for feed in self._feeds if (cause := feed.cause())]
