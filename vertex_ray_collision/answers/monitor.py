"""The monitor: it passes inputs to the sources, poses the scene by TF and gives verdicts."""

from collections.abc import Callable, Collection, Iterable
from concurrent.futures import Executor
from dataclasses import replace
from itertools import groupby
from typing import TypeAlias

from ..errors import VertexRayError, explain
from ..inputs.clock import ClockSource
from ..inputs.configured import load_scene
from ..inputs.description import DescriptionSource
from ..inputs.discovery import Discovery
from ..inputs.joints import JointSource, RelaySource
from ..inputs.markers import MarkerSource
from ..inputs.messages import Input, LateStart, Loss, Message, Publishers
from ..inputs.sensors import SensorSource
from ..inputs.source import Context, Source
from ..inputs.stream import Stream
from ..inputs.transforms import StaticTransformSource, TransformSource
from ..settings.parameters import Settings
from ..wire.cdr import SECOND
from ..world.cause import Cause, Doubt
from ..world.state import WorldState
from ..world.time import Time
from ..world.tracker import Tracker
from .verdict import Verdict

# Gives the wall time and a steady time, in nanoseconds.
ReadClocks: TypeAlias = Callable[[], tuple[int, int]]

_NO_PAIRS = Cause(
    Doubt.MISSING,
    "pairs",
    "there is no pair to check; give obstacles.* or sensors.*, publish on ~/obstacles, or look at "
    "ignore_pairs and self_collision",
)


class Monitor:
    """Watches the robots among their obstacles. It is for one thread at a time.

    Args:
        settings: All that they name is loaded at once; if any of it is bad, this raises.
        read_clocks: The monitor's only source of real time.
        loader: Runs slow work, such as reading a mesh, beside the ticks.
        warn: Takes a line for the log.
        live: Whether a middleware gives the inputs. It has a graph, and needs time to find it.
        more_sources: Makes further sources, which are updated straight after the robot's.

    Attributes:
        sources: In the order in which they are updated, so each may rely on those before it.
        streams: By topic, in the order in which to deliver them.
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
        time, scene = Time(timeout=int(settings.tf_timeout * SECOND)), load_scene(settings, warn)
        scene.builder.snapshot()  # the first one works out the robot's pairs
        self.context = context = Context(time, scene, Tracker(scene, time), loader, warn)
        self._clock, self._joints = ClockSource(context), JointSource(context)
        relays = [RelaySource(context, robot) for robot in settings.each_robot.values()]
        self.sources: list[Source] = [
            self._clock,
            TransformSource(context),
            StaticTransformSource(context),
            *(DescriptionSource(context, name) for name in settings.each_robot),
            *more_sources(context),
            MarkerSource(context),
            SensorSource(context),
            *((self._joints, *relays) if live else ()),
        ]
        self.streams: dict[str, Stream] = {}
        self._by_topic: dict[str, Source] = {}
        for source in self.sources:
            for stream in source.streams:
                if stream.topic in self.streams:
                    raise VertexRayError(
                        f"the topic {stream.topic} is given for two kinds of input"
                    )
                self.streams[stream.topic], self._by_topic[stream.topic] = stream, source
        self._read_clocks = read_clocks
        self._discovery = Discovery(time, self.streams.values()) if live else None
        self._failures: dict[object, Cause] = {}  # they stay, since work may be half done
        self._tidied = 0

    @property
    def topics(self) -> list[str]:
        """The topics to deliver, in this order."""
        return list(self.streams)

    def receive(self, inputs: Iterable[Input]) -> None:
        """Take all that has arrived, and bring the scene up to date.

        Call this before each `check`, and at least ten times a second, even with no inputs.
        """
        time = self.context.time
        self._clock.advance(*self._read_clocks())
        if self._discovery:
            self._discovery.update()
        for topic, items in groupby(inputs, lambda item: item.topic):
            self._guarded(topic, self._deliver, self.streams[topic].admit(items))
        for source in self.sources:
            self._guarded(source, self._update, source)
        self._guarded(self.context.tracker, self.context.tracker.update)
        if time.steady - self._tidied >= SECOND:
            self._tidied = time.steady
            for source in self.sources:
                self._guarded(source, source.tidy)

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

    def state(self) -> WorldState:
        """Return the world as it stands, with the robot's joints, for what-if questions."""
        return self.context.tracker.with_joints(self._state(), self._joints.measured())

    def prepare(self, settings: Settings, given: Collection[str]) -> Callable[[], None]:
        """Return the quick step that changes to new settings; raise VertexRayError if they are bad.

        `given` names the parameters that were set, to new values or to the same ones.
        This part changes nothing, so another thread may run it while the ticks go on.
        """
        steps = [source.prepare(settings, given) for source in self.sources]

        def change() -> None:
            self.context.scene.configure(settings)
            for step in steps:
                step()

        return change

    def _guarded(self, part: object, work: Callable[..., None], *arguments: object) -> None:
        try:
            work(*arguments)
        except Exception as error:
            self._failures[part] = failure(error)

    def _deliver(self, items: Iterable[Input]) -> None:
        for item in items:
            source = self._by_topic[item.topic]
            if isinstance(item, Message):
                try:
                    source.receive(item)
                except Exception as error:
                    reason = f"a message on {item.topic} could not be read ({explain(error)})"
                    source.lose(Loss(item.topic, reason, item.publisher))
            elif isinstance(item, Publishers):
                source.publishers_changed(item.topic)
                if self._discovery:
                    self._discovery.prolong()
            elif isinstance(item, LateStart):
                source.start_late(item)
            elif isinstance(item, Loss):
                source.lose(item)

    def _update(self, source: Source) -> None:
        for stream in source.streams:
            self._deliver(stream.update())
        for change in source.update():
            change.apply(self.context.scene)

    def _state(self) -> WorldState:
        state, scene = self.context.tracker.state(), self.context.scene
        causes = list(self._failures.values())
        for source in self.sources:
            causes += source.causes()
        causes += scene.causes() + state.causes
        if self._discovery and all(cause.bodies for cause in causes):
            causes = self._discovery.causes(final=not causes) + causes
        if not (
            causes or any(source.gives_obstacles for source in self.sources) or scene.has_pairs()
        ):
            causes = [_NO_PAIRS]
        return replace(state, causes=causes) if causes else state

    def _check(self) -> Verdict:
        tracker, state = self.context.tracker, self._state()
        contacts, swept = tracker.contacts(state), tracker.sweep(state)
        for contact in contacts if swept else ():
            swept.pop(contact.names, None)
        if self.context.settings.guards:
            state = tracker.with_joints(state)
        return Verdict(**vars(state), contacts=contacts, swept=swept)


def failure(error: Exception) -> Cause:
    """Return the cause for an exception that should not have happened."""
    return Cause(Doubt.FAILED, "check", f"the check failed ({explain(error)}); please report this")
