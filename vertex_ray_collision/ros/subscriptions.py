"""Turns what arrives on the node's topics into the monitor's inputs."""

from collections.abc import Callable, Mapping

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy

from ..errors import explain
from ..inputs.messages import HEARD_LATE, Input, Loss, Message, Publishers
from . import clocks
from .graph import PublisherWatch
from .inbox import Gap, Inbox, Taken
from .latched import LatchedHistory
from .topics import INPUTS, Topic, overridden, queue

# In a burst of this many messages, a missed start may be the work of a full queue. One that also
# holds messages which came out of order gives fewer than its depth.
_BURST = 100


class Subscription:
    """One input topic: its messages and its publishers."""

    def __init__(self, node: Node, name: str, topic: Topic) -> None:
        self._node, self._name, self._kind = node, name, topic.kind
        qos = overridden(node, name, "subscription", topic.qos)
        self._inbox = Inbox(node, topic.kind, name, qos)
        self._watch = PublisherWatch(node, topic.kind, name, qos)
        self._latched = qos.durability == DurabilityPolicy.TRANSIENT_LOCAL

    def take(self, now: int) -> list[Input]:
        """Return the inputs since the last call. `now` is the steady time."""
        taken = self._inbox.take()
        inputs = self._publishers(now, taken, count=self._latched)
        inputs += [Message(self._name, one.data, one.publisher) for one in taken]
        if self._name == "robot_description" and self._watch.left and self._watch.living:
            self._subscribe_again()
        return inputs

    def _publishers(self, now: int, taken: list[Taken], count: bool) -> list[Input]:
        changed = self._watch.refresh(now, {one.publisher for one in taken}, count)
        return [Publishers(self._name, self._watch.living)] if changed else []

    def _subscribe_again(self) -> None:
        """Have those that remain deliver again: before Kilted, no message says whose it is."""
        self._inbox.close()
        self._inbox = Inbox(self._node, self._kind, self._name, self._inbox.qos)


class IncrementalSubscription(Subscription):
    """A topic on which every message counts, also those latched before the node started."""

    def __init__(self, node: Node, name: str, topic: Topic) -> None:
        super().__init__(node, name, topic)
        self._history = LatchedHistory(node, topic.kind, name, self._inbox.qos)

    def take(self, now: int) -> list[Input]:
        """Return the inputs since the last call, with a Loss wherever messages are missing."""
        name, latched, taken = self._name, self._history.take(), self._inbox.take()
        inputs = self._publishers(now, taken + latched, count=True)
        live: list[Taken | Loss] = []
        if self._watch.returned:
            live.append(Loss(name, f"a publisher on {name} was out of reach for a while"))
        if max(len(taken), len(latched)) >= self._inbox.qos.depth:
            live.append(Loss(name, f"messages on {name} came too fast, and some were dropped"))
        for one in taken:
            gap = self._inbox.gap_before(one, self._watch.ever)
            if gap == Gap.ON_THE_WAY or (gap == Gap.AT_THE_START and len(taken) >= _BURST):
                live.append(Loss(name, f"messages on {name} were lost"))
            elif gap == Gap.AT_THE_START and not self._watch.may_latch(one.publisher):
                live.append(Loss(name, HEARD_LATE))
            live.append(one)
        for item in self._history.merge(latched, live, now):
            inputs.append(
                item
                if isinstance(item, Loss)
                else Message(name, item.data, item.publisher, item.sent)
            )
        self._history.keep_open(self._watch.any_latched and not self._latched)
        return inputs


class AdaptiveSubscription(Subscription):
    """A sensor's topic. It starts best-effort and volatile, which matches any publisher.

    Best effort loses large frames, and a volatile subscription misses a CameraInfo that was sent
    once. So it follows what all publishers offer, unless the user has chosen its QoS.
    """

    def __init__(self, node: Node, name: str, topic: Topic) -> None:
        super().__init__(node, name, topic)
        self._is_chosen = self._inbox.qos is not topic.qos

    def take(self, now: int) -> list[Input]:
        """Return the inputs since the last call."""
        inputs, watch = super().take(now), self._watch
        changed = inputs and isinstance(inputs[0], Publishers)
        if changed and watch.living and not self._is_chosen:
            qos = queue(self._inbox.qos.depth, watch.all_latched, watch.all_reliable)
            if qos != self._inbox.qos:
                self._inbox.close()
                self._inbox = Inbox(self._node, self._kind, self._name, qos)
        return inputs


class Subscriptions:
    """All the monitor's topics. /clock is subscribed only once simulated time is asked for."""

    def __init__(
        self, node: Node, topics: Mapping[str, Topic], simulated: Callable[[], bool]
    ) -> None:
        self._node, self._topics, self._simulated = node, topics, simulated
        self._by_name = {name: self._subscribe(name) for name in topics if name != "/clock"}
        overridden(node, "/clock", "subscription", INPUTS["/clock"].qos)  # to find errors now

    def take(self) -> list[Input]:
        """Return all inputs since the last call.

        The clock is read last and delivered first, so that no transform is newer than it need be.
        """
        if "/clock" not in self._by_name and self._simulated():
            self._by_name["/clock"] = self._subscribe("/clock")
        inputs: list[Input] = []
        now = clocks.steady()
        for name, subscription in self._by_name.items():
            try:
                taken = subscription.take(now)
            except Exception as error:  # messages may have been taken, and are gone with it
                taken = [Loss(name, f"reading {name} failed ({explain(error)})")]
            inputs = taken + inputs if name == "/clock" else inputs + taken
        return inputs

    def _subscribe(self, name: str) -> Subscription:
        topic = self._topics[name]
        if topic.adaptive:
            return AdaptiveSubscription(self._node, name, topic)
        kind = IncrementalSubscription if topic.incremental else Subscription
        return kind(self._node, name, topic)
