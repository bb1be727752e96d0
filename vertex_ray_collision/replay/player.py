"""Plays a bag into the node's monitor, and gives the verdict of every tick."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Executor, Future
from dataclasses import replace
from functools import partial
from typing import Any

from .. import moveit
from ..answers.verdict import Verdict
from ..errors import MissingFileError, VertexRayError
from ..inputs.messages import Input, Loss, Publisher, Publishers
from ..monitor.monitor import Monitor
from ..moveit import recorded
from ..settings.parameters import Settings
from ..wire.cdr import SECOND
from ..world.cause import Cause, Doubt
from . import clocks, latched
from .bag import GAP, Bag, Record
from .disorder import Disorder
from .recorded_node import RecordedNode
from .routes import FOLLOWED_SCENE, OBSTACLES, OWN_SCENE, Router
from .ticks import ticks

_DAMAGED = "messages were lost in a damaged or missing part of the bag"
_AWAITED = "what it latched before the recording began may not have been recorded yet"


class _AtOnce(Executor):
    """A loader that takes no time by the bag's clock, so that every run gives the same answer."""

    has_worked = False
    missing_file = ""

    def submit(self, job: Callable[..., Any], /, *arguments: Any, **options: Any) -> Future[Any]:
        """Run a job, and return its finished future."""
        self.has_worked = True
        future: Future[Any] = Future()
        try:
            future.set_result(job(*arguments, **options))
        except Exception as error:
            future.set_exception(error)
            if isinstance(error, MissingFileError):
                self.missing_file = str(error)
        return future


class Player:
    """A monitor whose inputs and clocks come from a bag.

    Raises:
        VertexRayError: The settings are bad, or there is no robot.
    """

    def __init__(
        self, bag: Bag, router: Router, settings: Settings, warn: Callable[[str], None]
    ) -> None:
        self._bag, self._time, self._loader = bag, bag.start, _AtOnce()
        self._clock = clock = self._choose_clock(router, settings, warn)
        settings = replace(settings, use_sim_time=clock.reads_clock or bool(clock.stamp_clock))
        of_moveit = partial(moveit.sources, decode=recorded.decode)
        self.monitor = Monitor(
            settings, self._read_clocks, self._loader, warn, live=False, more_sources=of_moveit
        )
        names = [name for name in self.monitor.topics if name != "/clock" or clock.reads_clock]
        self._routes = router.routes(names, settings)
        self._topics = {name: bag.topics[topic] for name, topic in self._routes.items()}
        self.recorded_node = RecordedNode(bag.topics, router.node, clock.start)
        has_own_robot = settings.robot_description.strip() or settings.has_links
        if not (has_own_robot or router.has_messages("robot_description")):
            raise VertexRayError(
                "the bag has no robot_description; give the robot with --urdf, or with --params"
            )
        self._warn_of_late_obstacles(warn)

    @property
    def missing_file(self) -> str:
        """The error about a file that some message named and this computer lacks, if any."""
        return self._loader.missing_file

    def verdicts(self) -> Iterator[tuple[int, Verdict]]:
        """Yield each tick's time by the recorder's clock, and its verdict."""
        bag, monitor, stamp_clock = self._bag, self.monitor, self._clock.stamp_clock
        held = self._records({n: self._routes[n] for n in latched.latched_topics(self._topics)})
        early, awaited = latched.find(held, self._topics, bag.start, self._clock.start)
        first: list[Input] = [*self._publishers(), *early]
        records = self._records(self._routes, self.recorded_node.topic)
        disorder, in_gap = Disorder(monitor.context), False
        for time, messages in ticks(records, bag.start, bag.end, monitor.context.settings.rate):
            self._time = time
            inputs: list[Input] = [stamp_clock.tick(time, messages)] if stamp_clock else []
            inputs += first
            for message in messages:
                in_gap = message.topic == GAP
                inputs += self._losses() if in_gap else [message]
            self._receive(inputs)
            first, verdict = [], monitor.check()
            causes = disorder.causes(messages)
            causes += [Cause(Doubt.LOST, "bag", _DAMAGED)] if in_gap else []
            causes += [
                Cause(Doubt.STARTING, name, _AWAITED)
                for name, until in awaited.items()
                if time < until
            ]
            if causes:
                verdict = replace(verdict, causes=causes + verdict.causes)
            yield time, verdict

    def _read_clocks(self) -> tuple[int, int]:
        return self._time, self._time

    def _receive(self, inputs: Iterable[Input]) -> None:
        """Deliver the inputs, and let the sources take in what they have had loaded."""
        self.monitor.receive(inputs)
        while self._loader.has_worked:
            self._loader.has_worked = False
            self.monitor.receive(())

    def _records(self, routes: Mapping[str, str], of_node: str | None = None) -> Iterator[Record]:
        """Yield the messages of these routes under the node's own names for their topics."""
        names: dict[str, list[str]] = {GAP: [GAP]}
        for name, topic in routes.items():
            names.setdefault(topic, []).append(name)
        for time, topic, data in self._bag.records({*names, of_node or GAP}):
            if topic == of_node:
                self.recorded_node.hear(data)
            for name in names.get(topic, ()):
                yield time, name, data

    def _choose_clock(
        self, router: Router, settings: Settings, warn: Callable[[str], None]
    ) -> clocks.NodeClock:
        found = {name: router.find(name) for name in ("/tf", "/clock") if router.has_messages(name)}
        records = self._records({name: topic for name, topic in found.items() if topic})
        clock = clocks.choose(records, self._bag.start, "/clock" in found, settings)
        if clock.stamp_clock:
            lag = (self._bag.start - clock.start) / SECOND
            warn(
                f"the stamps on /tf are {abs(lag):.1f} s {'behind' if lag > 0 else 'ahead of'} the "
                "recorder's clock, and fit no /clock; the node's time is taken from them"
            )
        return clock

    def _warn_of_late_obstacles(self, warn: Callable[[str], None]) -> None:
        """A recorder never gets what a volatile publisher sent before the recording began."""
        if OBSTACLES not in self._routes or self._topics[OBSTACLES].latched:
            return
        topic = self._routes[OBSTACLES]
        times = (time for time, name, _ in self._bag.records({topic}) if name == topic)
        delay = next(times, self._bag.start) - self._bag.start
        if delay > self.monitor.context.timeout:
            warn(
                f"{topic} is not latched, and starts at {delay / SECOND:.1f} s; obstacles that "
                "were sent before the recording began are missing"
            )

    def _publishers(self) -> Iterator[Publishers]:
        """A bag says how many publishers a topic had, but not which of them sent a message."""
        for name in ("robot_description", FOLLOWED_SCENE):
            if topic := self._topics.get(name):
                numbers = range(1, max(topic.publishers, 1) + 1)
                yield Publishers(name, tuple(Publisher(str(n), f"publisher {n}") for n in numbers))

    def _losses(self) -> list[Loss]:
        """Return a loss for each topic on which every message counts."""
        changes = (OBSTACLES, FOLLOWED_SCENE, *OWN_SCENE)
        return [Loss(name, _DAMAGED) for name in changes if name in self._routes]
