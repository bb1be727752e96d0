"""The monitor: it passes inputs to the sources, poses the scene by TF and gives verdicts."""

from collections.abc import Callable, Collection, Iterable
from concurrent.futures import Executor
from dataclasses import replace
from typing import TypeAlias

from ..answers.verdict import Verdict
from ..errors import VertexRayError, explain
from ..inputs.clock import ClockSource
from ..inputs.configured import load_scene
from ..inputs.description import DescriptionSource
from ..inputs.discovery import Discovery
from ..inputs.markers import MarkerSource
from ..inputs.messages import Input, Message, Publishers
from ..inputs.sensors import SensorSource
from ..inputs.source import Context, Source
from ..inputs.transforms import TransformSource
from ..scene.snapshot import Snapshot
from ..settings.parameters import Settings
from ..wire.cdr import SECOND
from ..world.cause import Cause, Doubt
from .locator import Locator
from .present import Present
from .start_state import RecentMotion

# Gives the wall time and a steady time, in nanoseconds.
ReadClocks: TypeAlias = Callable[[], tuple[int, int]]

# Beside the clock. They are updated in this order, so each may rely on those before it.
SOURCES: tuple[Callable[[Context], Source], ...] = (
    TransformSource,
    DescriptionSource,
    MarkerSource,
    SensorSource,
)


class Monitor:
    """Watches one robot among its obstacles. It is for one thread at a time.

    Args:
        settings: All that they name is loaded at once; if any of it is bad, this raises.
        read_clocks: The monitor's only source of real time.
        loader: Runs slow work, such as reading a mesh, beside the ticks.
        warn: Takes a line for the log.
        live: Whether a middleware, which needs time to find the publishers, gives the inputs.
        more_sources: Makes further sources, which are updated straight after the robot's.
    """

    def __init__(
        self,
        settings: Settings,
        read_clocks: ReadClocks,
        loader: Executor,
        warn: Callable[[str], None],
        live: bool = True,
        more_sources: Callable[[Context], Iterable[Source]] = lambda _: (),
    ) -> None:
        self.context = Context(settings, load_scene(settings, warn), loader, warn)
        self.context.scene.builder.snapshot()  # the first one works out the robot's pairs
        self._read_clocks, self._live = read_clocks, live
        self._clock = ClockSource(self.context)
        self.sources = [self._clock, *(make(self.context) for make in SOURCES)]
        place = 2 + SOURCES.index(DescriptionSource)
        self.sources[place:place] = more_sources(self.context)
        self._by_topic: dict[str, Source] = {}
        for source in self.sources:
            for topic in source.topics:
                if self._by_topic.setdefault(topic, source) is not source:
                    raise VertexRayError(f"the topic {topic} is given for two kinds of input")
        self._locator = Locator(self.context)
        self._discovery: Discovery | None = None
        self._failures: dict[Source, Cause] = {}  # they stay, since work may be half done
        self._previous: tuple[object, Snapshot] | None = None  # with the builder that it is from
        self._tidied = 0

    @property
    def topics(self) -> list[str]:
        """The topics to deliver, in this order."""
        return list(self._by_topic)

    def receive(self, inputs: Iterable[Input]) -> None:
        """Take all that has arrived, and bring the scene up to date.

        Call this before each `check`, and at least ten times a second, even with no inputs.
        """
        time = self.context.time
        self._clock.advance(*self._read_clocks())
        if self._live and self._discovery is None:
            self._discovery = Discovery(time)
        for item in inputs:
            try:
                self._deliver(item)
            except Exception as error:
                self._failures[self._by_topic[item.topic]] = failure(error)
        due = time.steady - self._tidied >= SECOND
        self._tidied = time.steady if due else self._tidied
        for source in self.sources:
            try:
                source.update()
                if due:
                    source.tidy()
            except Exception as error:
                self._failures[source] = failure(error)
        if self._discovery:
            self._discovery.update()

    def check(self) -> Verdict:
        """Check every pair whose poses are known. This never raises."""
        try:
            verdict = self._check()
        except Exception as error:  # whatever went wrong, the answer is not "clear"
            return Verdict(self.context.time.now, [failure(error)])
        if not verdict.all_in_doubt and self._read_clocks()[1] > verdict.expires:
            reason = "it took so long that its poses went stale; simplify the meshes"
            return replace(verdict, causes=[Cause(Doubt.STALE, "check", reason), *verdict.causes])
        return verdict

    def has_stood(self, pair: tuple[str, str]) -> bool:
        """Return whether a pair of the last check counts as that verdict's snapshot has it."""
        return self._locator.has_stood(pair)

    def present(self, with_motion: bool = False) -> Present:
        """Return the scene and the robot's state as they stand, for what-if questions."""
        placed = self._locator.place()
        causes = self._causes(placed.causes)
        present = Present.of(self.context, placed.newest, causes)
        return replace(present, motion=RecentMotion.of(self.context)) if with_motion else present

    def prepare(self, settings: Settings, given: Collection[str]) -> Callable[[], None]:
        """Return the quick step that changes to new settings; raise VertexRayError if they are bad.

        `given` names the parameters that were set, to new values or to the same ones.
        This part changes nothing, so another thread may run it while the ticks go on.
        """
        steps = [source.prepare(settings, given) for source in self.sources]

        def change() -> None:
            self.context.settings = settings
            self.context.scene.configure(settings)
            for step in steps:
                step()

        return change

    def _deliver(self, item: Input) -> None:
        source = self._by_topic[item.topic]
        if isinstance(item, Message):
            try:
                source.receive(item)
            except Exception as error:
                reason = f"a message on {item.topic} could not be read ({explain(error)})"
                source.lose(item.topic, item.publisher, reason)
        elif isinstance(item, Publishers):
            self.context.publishers[item.topic] = item.publishers
            source.publishers_changed(item.topic)
            if self._discovery:
                self._discovery.publishers_changed()
        else:
            source.lose(item.topic, "", item.reason)

    def _causes(self, of_poses: list[Cause]) -> list[Cause]:
        causes = list(self._failures.values())
        for source in self.sources:
            causes += source.causes()
        causes += self.context.scene.causes() + of_poses
        if self._discovery and all(cause.bodies for cause in causes):
            causes = self._discovery.causes(final=not causes) + causes
        return causes

    def _check(self) -> Verdict:
        context, scene = self.context, self.context.scene
        placed = self._locator.place()
        causes, contacts = self._causes(placed.causes), self._locator.contacts(placed)
        swept = {}
        if context.settings.swept and self._previous and not self._clock.jumped:
            builder, before = self._previous
            if builder is scene.builder:
                swept = placed.common.sweep(before)
            else:
                causes.append(
                    Cause(Doubt.MISSING, "swept", "the robot was replaced since the last check")
                )
            for contact in contacts:
                swept.pop(contact.names, None)
        self._previous, self._clock.jumped = (scene.builder, placed.common), False
        return Verdict(
            placed.stamp,
            causes,
            placed.newest,
            scene.fixed_frame,
            contacts,
            swept,
            context.time.steady + placed.fresh_for,
            scene.names_version,
            placed.common,
        )


def failure(error: Exception) -> Cause:
    """Return the cause for an exception that should not have happened."""
    return Cause(Doubt.FAILED, "check", f"the check failed ({explain(error)}); please report this")
