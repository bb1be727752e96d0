"""Turns what arrives on the node's topics into the monitor's inputs."""

from collections.abc import Callable, Collection, Mapping
from typing import Protocol

from rclpy.node import Node
from rclpy.qos import QoSProfile

from ..errors import explain
from ..inputs.change_stream import ChangeStream
from ..inputs.joints import RELAYED
from ..inputs.latched_stream import LatchedStream
from ..inputs.messages import Input, Loss, Message, Publishers, RollCall
from ..inputs.stream import Stream
from . import clocks
from .graph import PublisherWatch, is_latched
from .inbox import Inbox
from .relays import RelayInputs
from .topics import INPUTS, Topic, overridden, queue


class Tap(Protocol):
    """What fills one stream."""

    def take(self, now: int) -> list[Input]:
        """Return the inputs since the last call. `now` is the steady time."""


class Subscription:
    """One input topic: its messages and its publishers."""

    def __init__(self, node: Node, name: str, topic: Topic) -> None:
        self._node, self._name, self._kind = node, name, topic.kind
        qos = overridden(node, name, "subscription", topic.qos)
        self.inbox = Inbox(node, topic.kind, name, qos)
        self._watch = PublisherWatch(node, topic.kind, name, qos)

    def take(self, now: int) -> list[Input]:
        """Return the inputs since the last call."""
        return self._with_publishers(now, self.inbox.take(), count=False)

    def _with_publishers(self, now: int, messages: list[Message], count: bool) -> list[Input]:
        changed = self._watch.refresh(now, {one.publisher for one in messages}, count)
        return [Publishers(self._name, self._watch.living), *messages] if changed else [*messages]

    def _subscribe_again(self, qos: QoSProfile) -> None:
        old, self.inbox = self.inbox, Inbox(self._node, self._kind, self._name, qos)
        old.close()


class RequestSubscription(Subscription):
    """A topic that only requests need. A tick follows its publishers, and leaves its messages."""

    def take(self, now: int) -> list[Input]:
        """Return a change of the publishers, if there is one."""
        return self._with_publishers(now, [], count=False)

    def take_messages(self) -> list[Message]:
        """Return the messages that the queue holds."""
        return self.inbox.take()


class LatchedSubscription(Subscription):
    """A latched topic. Subscribing again has all its living publishers repeat themselves."""

    def __init__(self, node: Node, stream: LatchedStream, topic: Topic) -> None:
        super().__init__(node, stream.topic, topic)
        self._stream = stream

    def take(self, now: int) -> list[Input]:
        """Return the inputs since the last call."""
        inputs = self._with_publishers(now, self.inbox.take(), count=True)
        if self._stream.needs_roll_call:
            self._subscribe_again(self.inbox.qos)
            inputs.append(RollCall(self._name))
        return inputs


class ChangeSubscription(Subscription):
    """A topic on which every message counts, also those latched before the node started.

    A volatile subscription gets nothing that was latched, and a transient-local one matches no
    volatile publisher. So there is a second one while the topic has a latched publisher.
    """

    _second: Inbox | None = None

    def take(self, now: int) -> list[Input]:
        """Return the inputs since the last call, and a Loss if a queue was full."""
        name, depth = self._name, self.inbox.qos.depth
        fetched = (
            [one._replace(fetched=True) for one in self._second.take()] if self._second else []
        )
        taken = self.inbox.take()
        inputs = self._with_publishers(now, fetched + taken, count=True)
        if max(len(taken), len(fetched)) >= depth:
            inputs.insert(0, Loss(name, f"messages on {name} came too fast, and some were dropped"))
        is_needed = any(p.latched for p in self._watch.living) and not is_latched(self.inbox.qos)
        if is_needed and self._second is None:
            self._second = Inbox(self._node, self._kind, name, queue(depth, latched=True))
        elif self._second and not is_needed:
            self._second.close()
            self._second = None
        return inputs


class AdaptiveSubscription(Subscription):
    """A sensor's topic. It starts best-effort and volatile, which matches any publisher.

    Best effort loses large frames, and a volatile subscription misses a CameraInfo that was sent
    once. So it follows what all publishers offer, unless the user has chosen its QoS.
    """

    def __init__(self, node: Node, name: str, topic: Topic) -> None:
        super().__init__(node, name, topic)
        self._is_chosen = self.inbox.qos is not topic.qos

    def take(self, now: int) -> list[Input]:
        """Return the inputs since the last call."""
        inputs, watch = super().take(now), self._watch
        changed = inputs and isinstance(inputs[0], Publishers)
        if changed and watch.living and not self._is_chosen:
            all_latched = all(publisher.latched for publisher in watch.living)
            qos = queue(self.inbox.qos.depth, all_latched, watch.all_reliable)
            if qos != self.inbox.qos:
                self._subscribe_again(qos)
        return inputs


class Subscriptions:
    """All the monitor's streams. /clock is subscribed only once simulated time is asked for."""

    def __init__(
        self,
        node: Node,
        streams: Mapping[str, Stream],
        topics: Mapping[str, Topic],
        simulated: Callable[[], bool],
    ) -> None:
        self._node, self._streams, self._topics, self._simulated = node, streams, topics, simulated
        self._taps = {name: self._tap(name) for name in streams if name != "/clock"}
        overridden(node, "/clock", "subscription", INPUTS["/clock"].qos)  # to find errors now

    def take(self) -> list[Input]:
        """Return the inputs since the last call that a verdict depends on.

        The clock is read last and delivered first, so that no transform is newer than it need be.
        """
        if "/clock" not in self._taps and self._simulated():
            self._taps["/clock"] = self._tap("/clock")
        inputs: list[Input] = []
        now = clocks.steady()
        for name, tap in self._taps.items():
            try:
                taken = tap.take(now)
            except Exception as error:  # messages may have been taken, and are gone with it
                taken = [Loss(name, f"reading {name} failed ({explain(error)})")]
            inputs = taken + inputs if name == "/clock" else inputs + taken
        return inputs

    def inboxes(self, topics: Collection[str]) -> list[Inbox]:
        """Return those that the messages on these topics come into at present."""
        taps = (self._taps[topic] for topic in topics)
        return [tap.inbox for tap in taps if isinstance(tap, Subscription)]

    def take_for_request(self) -> list[Input]:
        """Return all inputs, with the messages that the ticks leave."""
        inputs = self.take()
        for tap in self._taps.values():
            if isinstance(tap, RequestSubscription):
                inputs += tap.take_messages()
        return inputs

    def _tap(self, name: str) -> Tap:
        if name.endswith(RELAYED):
            return RelayInputs(self._node, name)
        stream, topic = self._streams[name], self._topics[name]
        if isinstance(stream, LatchedStream):
            return LatchedSubscription(self._node, stream, topic)
        if isinstance(stream, ChangeStream):
            return ChangeSubscription(self._node, name, topic)
        if topic.on_request:
            return RequestSubscription(self._node, name, topic)
        return (AdaptiveSubscription if topic.adaptive else Subscription)(self._node, name, topic)
