"""Turns what arrives on the node's topics into the monitor's inputs."""

import copy
import heapq
from collections.abc import Callable, Mapping

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, ReliabilityPolicy

from ..errors import explain
from ..monitor.inputs import Input, Loss, Message, Publishers
from . import clocks
from .graph import PublisherWatch
from .inbox import Inbox, Taken
from .topics import INPUTS, Topic, overridden, queue

_MOST_REMEMBERED = 4000  # messages, in order to know their second copies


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
    """A topic on which every message counts, also those that were latched before the node started.

    A volatile subscription gets nothing that was latched, and a transient-local one matches no
    volatile publisher. So a second one is open while there is a latched publisher.
    """

    def __init__(self, node: Node, name: str, topic: Topic) -> None:
        super().__init__(node, name, topic)
        self._second: Inbox | None = None
        self._delivered: dict[tuple[str, int, int], Inbox] = {}  # by publisher, time and content

    def take(self, now: int) -> list[Input]:
        """Return the inputs since the last call, with a Loss wherever messages are missing."""
        again = self._second.take() if self._second else []
        live = self._inbox.take()
        inputs = self._publishers(now, live + again, count=True)
        if self._watch.returned:
            inputs.append(Loss(self._name, f"a publisher on {self._name} was out of reach a while"))
        if max(len(live), len(again)) >= self._inbox.qos.depth:
            reason = f"messages on {self._name} came too fast, and some were dropped"
            inputs.append(Loss(self._name, reason))
        batches = [(one, self._second) for one in again], [(one, self._inbox) for one in live]
        for one, inbox in heapq.merge(*batches, key=lambda item: item[0].sent):
            if inbox is self._inbox and inbox.follows_a_gap(one, self._watch.ever):
                inputs.append(Loss(self._name, f"messages on {self._name} were lost"))
            if inbox and self._is_new(one, inbox):
                inputs.append(Message(self._name, one.data, one.publisher, one.sent))
        self._follow_latched_publishers()
        return inputs

    def _is_new(self, one: Taken, inbox: Inbox) -> bool:
        key = one.publisher, one.sent, hash(one.data)
        if self._delivered.get(key, inbox) is not inbox:
            return False
        if inbox is self._second:  # the later ones follow it there, and must be applied after it
            while (last := next(reversed(self._delivered), None)) and last[1] > one.sent:
                del self._delivered[last]
        self._delivered[key] = inbox
        if len(self._delivered) > _MOST_REMEMBERED:
            del self._delivered[next(iter(self._delivered))]
        return True

    def _follow_latched_publishers(self) -> None:
        if self._watch.any_latched and not (self._second or self._latched):
            qos = copy.copy(self._inbox.qos)
            qos.durability = DurabilityPolicy.TRANSIENT_LOCAL
            qos.reliability = ReliabilityPolicy.RELIABLE
            self._second = Inbox(self._node, self._kind, self._name, qos)
        elif self._second and not self._watch.any_latched:
            self._second.close()
            self._second = None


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
