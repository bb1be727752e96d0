"""Passes the messages on the sensors' topics to a feed for each sensor."""

from ...settings.sensors import CLEAR_TOPIC, topic_types
from ...world.cause import Cause, Doubt
from ..messages import Message
from ..source import Context, Source
from .feed import Feed


class SensorSource(Source):
    """Each sensor of `sensors.*` keeps one obstacle, of its own name, up to date."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        if context.settings.sensors:
            self.topics = (CLEAR_TOPIC, *topic_types(context.settings.sensors))
        self._feeds = [Feed(context, sensor) for sensor in context.settings.sensors]

    def receive(self, message: Message) -> None:
        """Queue a frame, take a CameraInfo, or forget what is remembered."""
        for feed in self._feeds:
            if message.topic == CLEAR_TOPIC:
                feed.forget()
            else:
                feed.frames.receive(message)

    def lose(self, topic: str, publisher: str, reason: str) -> None:
        """The sensors on that topic are in doubt until their next good message."""
        for feed in self._feeds:
            feed.frames.lose(topic, reason)

    def update(self) -> None:
        """Swap in the frames that are ready, and begin to prepare the newest ones."""
        for feed in self._feeds:
            feed.update()

    def causes(self) -> list[Cause]:
        """Return a cause for each sensor that has no fresh, good frame in the scene."""
        problems = ((feed.sensor.name, feed.problem()) for feed in self._feeds)
        return [
            Cause(Doubt.STALE, f"sensor '{name}'", problem) for name, problem in problems if problem
        ]
