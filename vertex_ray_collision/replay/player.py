"""Plays a bag into the node's monitor, and gives the verdict of every tick."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Executor, Future
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from .. import moveit
from ..answers.monitor import Monitor
from ..answers.verdict import Verdict
from ..errors import VertexRayError, listed
from ..inputs.configured import URDF
from ..inputs.messages import Input, Loss, Message, Publisher, Publishers
from ..moveit import recorded
from ..robot.robot import Robot
from ..settings.parameters import Settings
from ..settings.robots import RobotSettings
from ..wire.cdr import SECOND
from ..wire.transforms import Decoder
from ..world.cause import Cause, Doubt
from ..world.cell import find_prefix, frame_under
from . import clocks, latched
from .bag import GAP, Bag, Record
from .routes import FOLLOWED_SCENE, JOINT_STATES, OBSTACLES, OWN_SCENE, Router, topics_of
from .state_publisher import StatePublisher
from .ticks import each_pose_newest, ticks

_DAMAGED = "messages were lost in a damaged or missing part of the bag"
_AWAITED = "what it latched before the recording began may not have been recorded yet"


class _InlineLoader(Executor):
    """A loader that takes no time by the bag's clock, so that every run gives the same answer."""

    has_worked = False

    def submit(self, job: Callable[..., Any], /, *arguments: Any, **options: Any) -> Future[Any]:
        """Run a job, and return its finished future."""
        self.has_worked = True
        future: Future[Any] = Future()
        try:
            future.set_result(job(*arguments, **options))
        except Exception as error:
            future.set_exception(error)
        return future


class Player:
    """A monitor whose inputs and clocks come from a bag.

    Raises:
        VertexRayError: The settings are bad, or there is no robot.
    """

    def __init__(
        self, bag: Bag, router: Router, settings: Settings, warn: Callable[[str], None]
    ) -> None:
        self._bag, self._router, self._warn = bag, router, warn
        self._time, self._loader = bag.start, _InlineLoader()
        self.clock = clock = self._choose_clock(settings)
        settings = replace(settings, use_sim_time=clock.reads_clock or bool(clock.stamp_clock))
        of_moveit = partial(moveit.sources, decode=recorded.decode)
        self.monitor = Monitor(
            settings, self._read_clocks, self._loader, warn, live=False, more_sources=of_moveit
        )
        names = [name for name in self.monitor.topics if name != "/clock" or clock.reads_clock]
        self._routes = router.routes(names, settings)
        self._topics = {name: bag.topics[topic] for name, topic in self._routes.items()}
        for name, robot in settings.each_robot.items():
            is_given = robot.robot_description or (settings.has_links and not name)
            if not (is_given or router.has_messages(topic := robot.topic(URDF))):
                raise VertexRayError(
                    f"the bag has no {topic}; give the robot with --urdf, or with --params"
                )
        self._warn_of_late_obstacles()

    def verdicts(self) -> Iterator[tuple[int, Verdict]]:
        """Yield each tick's time by the recorder's clock, and its verdict."""
        bag, context, stamp_clock = self._bag, self.monitor.context, self.clock.stamp_clock
        held = self._records(self._routes_of(*latched.latched_topics(self._topics)))
        early, awaited = latched.find(held, self._topics, bag.start, self.clock.start)
        self._receive([*self._publishers(), *early])
        records = each_pose_newest(self._inputs(), lambda: context.time.now + context.time.timeout)
        in_gap = False
        for time, messages in ticks(records, bag.start, bag.end, context.settings.rate):
            self._time = time
            inputs: list[Input] = []
            if stamp_clock:
                inputs.append(Message("/clock", stamp_clock.message(time)))
            for message in messages:
                in_gap = message.topic == GAP
                inputs += self._losses() if in_gap else [message]
            self._receive(inputs)
            verdict = self.monitor.check()
            causes = [Cause(Doubt.LOST, "bag", _DAMAGED)] if in_gap else []
            for name, until in awaited.items():
                if time < until:
                    causes.append(Cause(Doubt.STARTING, name, _AWAITED))
            yield time, replace(verdict, causes=causes + verdict.causes) if causes else verdict

    def _read_clocks(self) -> tuple[int, int]:
        return self._time, self._time

    def _receive(self, inputs: Iterable[Input]) -> None:
        """Deliver the inputs, and let the sources take in what they have had loaded."""
        self.monitor.receive(inputs)
        while self._loader.has_worked:
            self._loader.has_worked = False
            self.monitor.receive(())

    def _routes_of(self, *names: str) -> dict[str, str]:
        return {name: topic for name in names if (topic := self._router.find(name))}

    def _records(self, routes: Mapping[str, str]) -> Iterator[Record]:
        """Yield the messages of these routes under the node's own names for their topics."""
        names: dict[str, list[str]] = {}
        for name, topic in routes.items():
            names.setdefault(topic, []).append(name)
        for time, topic, data in self._bag.records(names):
            for name in names[topic]:
                yield time, name, data

    def _inputs(self) -> Iterator[Record]:
        """Yield the node's messages, with the transforms of the joints that the bag has none of."""
        scene = self.monitor.context.scene
        robot, publishers = scene.robot, self._state_publishers()
        of_joints = self._routes_of(*(name for name, it in publishers.items() if it.moving))
        yield from ((self._time, "/tf_static", it.static()) for it in publishers.values())
        for time, name, data in self._records(self._routes | of_joints | {GAP: GAP}):
            if scene.robot is not robot:
                robot, publishers = scene.robot, self._state_publishers()
                yield from ((time, "/tf_static", it.static()) for it in publishers.values())
            if name in self._routes or name == GAP:
                yield time, name, data
            if name in publishers:
                yield time, "/tf", publishers[name].transforms(data)

    def _state_publishers(self) -> dict[str, StatePublisher]:
        """Return the stand-ins that the present robots need, by the topic of their joint states."""
        scene = self.monitor.context.scene
        found = {
            given.topic(JOINT_STATES): self._state_publisher(given, scene.cell.loaded[name])
            for name, given in scene.settings.each_robot.items()
            if scene.robot
        }
        return {topic: publisher for topic, publisher in found.items() if publisher}

    def _state_publisher(self, given: RobotSettings, robot: Robot) -> StatePublisher | None:
        """Return a stand-in for a robot's, unless the bag has all of its transforms."""
        decoder, recorded, joints = Decoder(), set[str](), robot.description.joints
        wanted = [{frame_under(it, j.child) for j in joints} for it in given.frame_prefixes]
        for _, _, data in self._records(self._routes_of("/tf", "/tf_static")):
            with suppress(VertexRayError):
                recorded.update(decoder.decode(data).names.children)
            if any(map(recorded.issuperset, wanted)):
                break
        prefix = find_prefix(given, robot, recorded)
        frame_of = partial(frame_under, given.frame_prefixes[0] if prefix is None else prefix)
        lacking = {frame_of(j.child): j for j in joints if frame_of(j.child) not in recorded}
        if not lacking:
            return None
        publisher = StatePublisher(robot, list(lacking.values()), frame_of)
        topic = given.topic(JOINT_STATES)
        fix = f"the URDF and {topic} stand in"
        if publisher.moving and not self._router.has_messages(topic):
            fix = f"record /tf or {topic}"
        self._warn(f"the bag has no transform of {listed(lacking, 4)}; {fix}")
        return publisher

    def _choose_clock(self, settings: Settings) -> clocks.NodeClock:
        has_clock = self._router.has_messages("/clock")
        poses = "/tf" if self._router.has_messages("/tf") else topics_of(settings, JOINT_STATES)[0]
        records = partial(self._records, self._routes_of(poses, "/clock"))
        clock = clocks.choose(records, self._bag.start, has_clock, settings)
        if clock.stamp_clock:
            lag = (self._bag.start - clock.start) / SECOND
            self._warn(
                f"the stamps on {poses} are {abs(lag):.1f} s {'behind' if lag > 0 else 'ahead of'} "
                "the recorder's clock, and fit no /clock; the node's time is taken from them"
            )
        return clock

    def _warn_of_late_obstacles(self) -> None:
        """Warn if a volatile publisher may have sent obstacles before the recording began."""
        if OBSTACLES not in self._routes or self._topics[OBSTACLES].latched:
            return
        topic = self._routes[OBSTACLES]
        times = (time for time, _, _ in self._bag.records({topic}))
        delay = next(times, self._bag.start) - self._bag.start
        if delay > self.monitor.context.time.timeout:
            self._warn(
                f"{topic} is not latched, and starts at {delay / SECOND:.1f} s; obstacles that "
                "were sent before the recording began are missing"
            )

    def _publishers(self) -> Iterator[Publishers]:
        """Yield as many nameless publishers as the bag says that a topic had."""
        for name in (*topics_of(self.monitor.context.settings, URDF), FOLLOWED_SCENE):
            if topic := self._topics.get(name):
                numbers = range(1, max(topic.publishers, 1) + 1)
                yield Publishers(name, tuple(Publisher(str(n), f"publisher {n}") for n in numbers))

    def _losses(self) -> list[Loss]:
        """Return a loss for each topic on which every message counts."""
        changes = (OBSTACLES, FOLLOWED_SCENE, *OWN_SCENE)
        return [Loss(name, _DAMAGED) for name in changes if name in self._routes]
