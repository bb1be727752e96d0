"""What the histories of a planning scene, of a sensor and of the guard share.

Times are milliseconds of real time from the start.
"""

import heapq
import itertools
import random
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Sequence

from vertex_ray_collision.answers.verdict import CLEAR, UNKNOWN, Verdict
from vertex_ray_collision.inputs.messages import Input, Message, Publisher, Publishers

from ..middleware import MIDDLEWARES, Network
from ..monitor_rig import MonitorRig
from .terms import MILLISECOND, RECOVERY, Fault, Outcome, ViolationError

WARM_UP = 1500  # until then, nothing touches and nothing fails
CALM = 5000  # from then on, likewise
LATENCY = 20  # of a healthy network, at most


class History(ABC):
    """One seeded history. Something collides from `start` to `end`; one seed in five is healthy.

    Args:
        tell: Gets a line for all that happens.
    """

    TICKS = (20, 50, 100, 100)

    def __init__(self, seed: int, tell: Callable[[str], None] | None = None) -> None:
        self.chance = chance = random.Random(seed)
        self.time, self.tick = 0, chance.choice(self.TICKS)
        self.middleware = chance.choice(MIDDLEWARES)
        self._network, self._tell = Network(self.middleware), tell
        self._under_way: list[tuple[int, int, Input]] = []
        self._order = itertools.count()
        self._last_arrivals = Counter[tuple[str, str]]()
        self._listed: dict[str, Publishers] = {}
        kinds = chance.sample(self.possible_faults(), chance.choice([1, 1, 2])) if seed % 5 else []
        kinds = ["rival"] if "rival" in kinds else kinds  # beside a silent one, it is the only one
        self.faults = {kind: self._make_fault(kind) for kind in kinds}
        moments = [time for fault in self.faults.values() for time in (fault.start, fault.end)]
        self.start = chance.choice([WARM_UP + 300, *moments]) + chance.randint(-300, 150)
        self.start = min(max(self.start, WARM_UP), CALM - 1000)
        self.end = chance.choice([CALM, chance.randint(self.start + 500, CALM)])
        self.rig = self.make_rig()
        self.tell(f"{self.middleware}, colliding from {self.start} to {self.end}, {self.faults}")

    @abstractmethod
    def possible_faults(self) -> list[str]:
        """Return the kinds of fault that this history may have."""

    @abstractmethod
    def make_rig(self) -> MonitorRig:
        """Return a node that has just started."""

    @abstractmethod
    def act(self) -> None:
        """Let the publishers do what they do in one tick."""

    @abstractmethod
    def bound(self) -> int:
        """Return for how long the collision may go unreported, with this history's faults."""

    def play(self) -> Outcome:
        """Run until all is well again after the last fault. Raises ViolationError."""
        well_since = None
        for ticks in itertools.count(1):
            self.time += self.tick
            self.act()
            verdict = self.check()
            if verdict:
                self.tell(
                    f"{verdict.state} {verdict.colliding_pairs} {[*map(str, verdict.causes)]}"
                )
                self.judge(verdict)
            well_since = (well_since or self.time) if verdict and self.is_well(verdict) else None
            if well_since and self.time > max(well_since, CALM) + self.bound():
                return Outcome(ticks, max(well_since - CALM, 0))
            if not well_since and self.time > CALM + self.patience():
                raise ViolationError("it has not recovered long after the faults have ended")
        raise AssertionError

    def patience(self) -> int:
        """Return how long the recovery may take."""
        return RECOVERY

    def is_well(self, verdict: Verdict) -> bool:
        return verdict.state == CLEAR

    def judge(self, verdict: Verdict) -> None:
        """Hold a verdict to the truth."""
        if verdict.state == CLEAR and self.start + self.bound() < self.time < self.end:
            raise ViolationError(f"clear, though it has collided for {self.time - self.start} ms")
        if self.faults or self.time < WARM_UP:
            return
        if verdict.state == UNKNOWN:
            raise ViolationError("a healthy system is unknown")
        if verdict.state != CLEAR and not self.start <= self.time <= self.end + self.bound():
            raise ViolationError("a healthy system that touches nothing collides")

    def check(self) -> Verdict | None:
        """Deliver what has arrived, and return the node's verdict if it is running."""
        if self.begins("node restarted"):
            old, self.rig = self.rig, self.make_rig()
            self.rig.wall, self.rig.steady, self.rig.frames = old.wall, old.steady, old.frames
            self._under_way, self.rig.inputs = [], list(self._listed.values())
        while self._under_way and self._under_way[0][0] <= self.time:
            self.rig.inputs.append(heapq.heappop(self._under_way)[2])
        if self.has("node stalled"):  # for so long that its peers give it up
            self.rig.inputs = [item for item in self.rig.inputs if not isinstance(item, Message)]
            self.rig.steady += 6000 * MILLISECOND * self.begins("node stalled")
            self.rig.wall += self.tick * MILLISECOND
            return None
        self.rig.loads = not self.has("slow loader")
        return self.rig.tick(self.tick / 1000)

    @property
    def collides(self) -> bool:
        return self.start <= self.time < self.end

    def has(self, kind: str) -> bool:
        """Return whether a fault is there now."""
        return kind in self.faults and self.faults[kind].start <= self.time < self.faults[kind].end

    def begins(self, kind: str) -> bool:
        return kind in self.faults and 0 <= self.time - self.faults[kind].start < self.tick

    def ends(self, kind: str) -> bool:
        return kind in self.faults and 0 <= self.time - self.faults[kind].end < self.tick

    def size(self, kind: str) -> float:
        """Return a fault's size from 0 to 1 while it is there, and else 0."""
        return self.faults[kind].size if self.has(kind) else 0.0

    def is_due(self, period: int) -> bool:
        return self.time % period < self.tick

    def list_publishers(self, topic: str, *ids: str) -> None:
        """Say who publishes a topic. The node of the publisher `a` is `/a`."""
        self._listed[topic] = Publishers(topic, tuple(Publisher(id, f"/{id}") for id in ids))
        heapq.heappush(self._under_way, (self.time, next(self._order), self._listed[topic]))

    def send(
        self, topic: str, sender: str, data: bytes, delay: float = 0, lost: bool = False
    ) -> None:
        """Publish a message. Those of one publisher arrive in their order."""
        key, order = (topic, sender), next(self._order)
        (message,) = self._network.carry([Message(topic, data, sender, self.rig.wall + order)], {})
        self.tell(f"  {sender} sends {len(data)} bytes on {topic}" + ", which are lost" * lost)
        if not lost:
            arrival = self.time + self.chance.randint(-LATENCY, LATENCY) + round(delay)
            self._last_arrivals[key] = max(arrival, self._last_arrivals[key])
            heapq.heappush(self._under_way, (self._last_arrivals[key], order, message))

    def tell(self, line: str) -> None:
        if self._tell:
            self._tell(f"{self.time:5} {line}")

    def _make_fault(self, kind: str) -> Fault:
        start = self.chance.randint(WARM_UP, 2500)
        return Fault("", kind, start, self.chance.randint(start + 300, CALM), self.chance.random())


def robot(joints: Sequence[str] = ("x",)) -> str:
    """Return the URDF of a cube of 10 cm that slides along these axes."""
    links = ["rail", *(f"{axis}_carriage" for axis in joints[:-1]), "cube"]
    parts = [f'<link name="{link}"/>' for link in links[:-1]]
    box = '<geometry><box size="0.1 0.1 0.1"/></geometry>'
    parts.append(f'<link name="cube"><collision>{box}</collision></link>')
    for axis, parent, child in zip(joints, links, links[1:], strict=False):
        parts.append(
            f'<joint name="{axis}" type="prismatic">'
            f'<parent link="{parent}"/><child link="{child}"/>'
            f'<axis xyz="{"1 0 0" if axis == "x" else "0 1 0"}"/>'
            '<limit lower="-1" upper="1" effort="1" velocity="1"/></joint>'
        )
    return f'<robot name="slider">{"".join(parts)}</robot>'
