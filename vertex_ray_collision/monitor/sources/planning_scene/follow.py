"""`planning_scene: follow`: a copy of the scene that a running move_group keeps."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from ....errors import listed
from ....inputs.messages import Message, Request
from ....inputs.source import Context
from ....wire import moveit
from ....wire.cdr import SECOND, Reader
from ....world.cause import Cause, Doubt
from ...moveit.model import LOST
from ...moveit.objects import OCTOMAP
from ...moveit.posture import planning_frame
from .base import SUBJECT, PlanningSceneSource

TOPIC, SERVICE = "monitored_planning_scene", "get_planning_scene"
# As PlanningSceneComponents numbers them. Attached objects always come with their shapes.
EVERYTHING, SETTINGS, IDS = 1023, 1, 4 | 8

_PROBE_PERIOD = SECOND // 4
_NAMES_PERIOD = SECOND
_SLOW_NAMES_PERIOD = 10 * SECOND  # for a scene that takes long to list
_MOST_NAMES, _MOST_TRIANGLES = 200, 5000
_FIRST_PATIENCE, _LONGEST_PATIENCE = SECOND, 16 * SECOND  # for an answer, before asking again
_SUSPICIOUS_SILENCE = 3 * SECOND // 5


@dataclass
class _Question:
    """A request that has no answer yet, and the messages that have come since it was sent."""

    request: Request
    deadline: int
    since: list[Message] = field(default_factory=list)


class FollowedScene(PlanningSceneSource):
    """Takes the diffs on the topic, and asks for the full scene whenever one may have been missed.

    move_group is silent while nothing changes, and DDS lists a killed process for many seconds. So
    it is also asked a small question all the time, whose answer shows that it is still there.
    """

    topics = (TOPIC,)
    services = (SERVICE,)
    follows = True
    fix_for_loss = f"waiting for a full scene from {SERVICE}"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.changes.model.faults[LOST, ""] = "no full scene has come yet"
        self._question: _Question | None = None
        self._count, self._patience = 0, _FIRST_PATIENCE
        self._asked_at = self._named_at = -_NAMES_PERIOD
        self._heard_at: int | None = None  # None until this move_group has been asked
        self._living: set[str] = set()
        self._presumed_dead: set[str] = set()
        self._usual_names: frozenset[str] | None = None  # as of the last full scene or agreement
        self._odd_names: frozenset[str] | None = None  # in the last answer, if they differed
        self._excused_names: frozenset[str] | None = None  # a full scene was fetched for these

    def receive(self, message: Message) -> None:
        """Take a scene on the topic, or an answer, whose `publisher` is its request's number."""
        now = self.context.time.steady
        if message.topic == SERVICE:
            self._heard_at = now
            if self._question and message.publisher == str(self._question.request.number):
                self._take_answer(self._question, message.data)
            return
        self._presumed_dead.discard(message.publisher)
        self._heard_at = self._heard_at and now
        self.changes.add(message._replace(sent=0))
        if self._question and self._question.request.components == EVERYTHING:
            self._question.since.append(message)

    def lose(self, topic: str, publisher: str, reason: str) -> None:
        """Keep the scene in doubt, and drop the question, whose answer may be from before."""
        super().lose(topic, publisher, reason)
        self._question = self._usual_names = None

    def publishers_changed(self, topic: str) -> None:
        """Start again when a move_group comes or goes."""
        if topic == SERVICE:
            if not self.context.publishers[SERVICE]:
                self.lose(TOPIC, "", f"{SERVICE} has gone")
            return
        living = {publisher.id for publisher in self.context.publishers[TOPIC]}
        new, gone = living - self._living, self._living - living - self._presumed_dead
        if new and self._silence() > _SUSPICIOUS_SILENCE:
            self._presumed_dead |= self._living
        self._living = living
        self._presumed_dead &= living
        if new or gone:
            self._heard_at, self._patience = None, _FIRST_PATIENCE
            self.lose(TOPIC, "", f"move_group has {'started' if new else 'gone'}")

    def update(self) -> None:
        """Apply what has arrived, and ask the next question."""
        timeout = self.context.settings.planning_scene_timeout
        is_lost = (LOST, "") in self.changes.model.faults
        if self._silence() > timeout * SECOND and self.changes.is_idle and not is_lost:
            reason = f"move_group has not answered within planning_scene_timeout ({timeout:g} s)"
            self.lose(TOPIC, "", reason)
        super().update()
        if self.changes.is_idle:
            self._ask()

    def causes(self) -> list[Cause]:
        """Return why move_group's scene is not known."""
        causes, robot = super().causes(), self.context.scene.robot
        living = self._living - self._presumed_dead
        if not living and (TOPIC in self.context.publishers or causes):
            reason = "start move_group with publish_planning_scene, in this node's namespace"
            causes.append(Cause(Doubt.MISSING, SUBJECT, f"nothing publishes {TOPIC}; {reason}"))
        elif len(living) > 1:
            nodes = self.context.node_names(living)
            causes.append(
                Cause(
                    Doubt.AMBIGUOUS, SUBJECT, f"several nodes ({nodes}) publish {TOPIC}; remap one"
                )
            )
        theirs = self.changes.model.planning_frame
        if robot and theirs and theirs != planning_frame(robot):
            reason = f"move_group plans in '{theirs}'; set robot_description_semantic to its SRDF"
            causes.append(Cause(Doubt.AMBIGUOUS, SUBJECT, reason))
        return causes

    def _silence(self) -> int:
        return 0 if self._heard_at is None else self.context.time.steady - self._heard_at

    def _ask(self) -> None:
        now, model = self.context.time.steady, self.changes.model
        is_lost = (LOST, "") in model.faults
        if not is_lost and self._usual_names is None:
            self._usual_names = self._names()
        if self._question and now >= self._question.deadline:
            self._question, self._patience = None, min(2 * self._patience, _LONGEST_PATIENCE)
        is_served = self._living and self.context.publishers.get(SERVICE)
        if self._question or not is_served or now - self._asked_at < _PROBE_PERIOD:
            return
        components = EVERYTHING if is_lost else SETTINGS
        if not is_lost and self._are_names_due(now - self._named_at):
            components, self._named_at = IDS, now
        self._heard_at = self._heard_at or now
        self._count, self._asked_at = self._count + 1, now
        self._question = _Question(Request(self._count, components), now + self._patience)
        self.context.requests.append(self._question.request)

    def _are_names_due(self, since: int) -> bool:
        model = self.changes.model
        triangles = sum(shape.cost for held in model.attached.values() for shape in held.shapes)
        if len(model.world) >= _MOST_NAMES:
            return False
        return since >= (_SLOW_NAMES_PERIOD if triangles > _MOST_TRIANGLES else _NAMES_PERIOD)

    def _take_answer(self, question: _Question, data: bytes) -> None:
        self._question, self._patience = None, _FIRST_PATIENCE
        if question.request.components == EVERYTHING:
            # A diff that came meanwhile may be older than the answer or newer. It holds whole
            # objects, so applying it again does no harm.
            for message in (Message(TOPIC, data), *question.since):
                self.changes.add(message._replace(sent=0))
        elif question.request.components == IDS and self.changes.is_idle:
            scene = moveit.planning_scene(Reader(data))
            attached = (one.object.id for one in scene.state.attached)
            self._compare(_names((one.id for one in scene.objects), attached))

    def _compare(self, names: frozenset[str]) -> None:
        """Notice objects that came or went without a diff. A diff has a second to catch up."""
        odd, self._odd_names = self._odd_names, None
        if names == self._names():
            self._usual_names, self._excused_names = names, None
        elif names not in (self._usual_names, self._excused_names):
            self._odd_names = names
            if names == odd:
                self._excused_names = names
                self.lose(TOPIC, "", f"no diff came for {listed(sorted(names ^ self._names()), 3)}")

    def _names(self) -> frozenset[str]:
        return _names(self.changes.model.world, self.changes.model.attached)


def _names(world: Iterable[str], attached: Iterable[str]) -> frozenset[str]:
    return frozenset([*world, *(f"{id} (attached)" for id in attached)]) - {OCTOMAP}
