"""`planning_scene: follow`: a copy of the scene that a running move_group keeps."""

from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple, Protocol

from ..errors import listed
from ..inputs.messages import LateStart, Loss, Message
from ..inputs.source import Context
from ..wire.cdr import SECOND
from ..world.cause import Cause, Doubt
from ..world.changes import Change
from .frame_poses import planning_frame
from .installer import SUBJECT
from .messages import FOLLOWED_TOPIC as TOPIC
from .messages import SCENE, Decode, size_of
from .model import LOST, Model
from .source import PlanningSceneSource
from .updates import Update

SERVICE = "get_planning_scene"
# As PlanningSceneComponents numbers them. OBJECTS is all but the octomap and the fixed frames.
EVERYTHING, OBJECTS, NAME = 1023, 1023 - 32 - 64, 1

_ROUND = SECOND // 4  # for which the answers to one question are gathered
_FIRST_PATIENCE, _LONGEST_PATIENCE = SECOND, 16 * SECOND  # for an answer, before asking again
_SUSPICIOUS_SILENCE = 3 * _ROUND
_TRIANGLES_PER_SECOND = 4000  # fetching the objects then takes about 5% of a core
_MOST_TRIANGLES = 100_000  # a larger scene is fetched only when a diff is known to be missing


class SceneService(Protocol):
    """All servers of get_planning_scene. MoveIt Servo is one too, with a scene of its own."""

    @property
    def servers(self) -> list[str]:
        """The node of each server."""

    def ask(self, components: int) -> list[Any]:
        """Return a list that grows with the servers' scenes. Equal scenes are one object."""

    def provoke(self, scale: Any) -> None:
        """Send move_group a diff with this LinkScale. It then publishes its full scene."""


def content_of(scene: Any) -> tuple[Any, ...]:
    """Return the parts of a PlanningScene that two servers must agree on."""
    attached, links = scene.robot_state.attached_collision_objects, scene.link_padding
    return scene.world, attached, scene.allowed_collision_matrix, links, scene.link_scale


class _SceneRequest(NamedTuple):
    components: int
    asked_at: int
    answers: list[Any]


class FollowedScene(PlanningSceneSource):
    """Takes the diffs on the topic, and asks for the full scene whenever one may have been missed.

    move_group is silent while nothing changes, and DDS lists a killed process for many seconds. So
    it is also asked all the time: mostly for its scene's name, and now and then for its objects.
    An answer does not say whose it is, so a question counts only once all servers have answered.
    """

    def __init__(self, context: Context, decode: Decode, service: SceneService | None) -> None:
        model = Model(is_copy=True).with_fault(LOST, "no full scene has come yet")
        super().__init__(context, decode, model, [TOPIC])
        self._service = service
        self._question: _SceneRequest | None = None
        self._patience, self._objects_due = _FIRST_PATIENCE, 0
        self._heard_at: int | None = None  # None until this move_group has been asked
        self._provoked_at: int | None = None  # until the full scene comes
        self._disputed: list[Any] = []  # the last answers, if they differed
        self._listed: dict[str, str] = {}  # the publishers' nodes, by their ids in the graph
        self._presumed_dead: set[str] = set()

    def fix_for_loss(self) -> str:
        """Return what brings the full scene."""
        servers = self._servers()
        if len(servers) > 1:
            fix = "give MoveIt Servo is_primary_planning_scene_monitor: false"
            return f"several nodes ({listed(servers)}) serve {SERVICE}; if this lasts, {fix}"
        return f"waiting for a full scene from {SERVICE}"

    def receive(self, message: Message) -> None:
        """Take a scene on the topic."""
        self._heard_at = self._heard_at and self.context.time.steady
        self.updates.add(self.update_of(message))

    def note(self, update: Update) -> None:
        """Stop waiting for a full scene once it comes, and forget old answers after a change."""
        if not update.message.is_diff:
            self._provoked_at = None
        elif size_of(SCENE, update.message):
            self._disputed = []

    def lose(self, loss: Loss) -> None:
        """Keep the scene in doubt, and drop the question, whose answer may be from before."""
        super().lose(loss)
        self._question = self._provoked_at = None

    def start_late(self, start: LateStart) -> None:
        """Do nothing, since a new move_group counts only from a full scene on."""

    def publishers_changed(self, topic: str) -> None:
        """Start again when a move_group comes or goes. One that had fallen silent is replaced."""
        now = {publisher.id: publisher.node for publisher in self.streams[0].publishers}
        new, gone = now.keys() - self._listed.keys(), self._living().keys() - now.keys()
        if new and self._since(self._heard_at) > _SUSPICIOUS_SILENCE:
            self._presumed_dead = set(self._listed)
        self._listed = now
        if new or gone:
            self._heard_at, self._patience = None, _FIRST_PATIENCE
            self.lose(Loss(TOPIC, f"move_group has {'started' if new else 'gone'}"))

    def update(self) -> Iterable[Change]:
        """Take the answers, apply what has arrived, and ask the next question."""
        timeout = self.context.settings.planning_scene_timeout
        if self._question:
            self._gather(self._question)
        silence = max(self._since(self._heard_at), self._since(self._provoked_at))
        if silence > timeout * SECOND and self.updates.is_idle and not self._is_lost():
            reason = f"move_group has not answered within planning_scene_timeout ({timeout:g} s)"
            self.lose(Loss(TOPIC, reason))
        changes = super().update()
        is_served = not set(self._living().values()).isdisjoint(self._servers())
        if self._service and is_served and self.updates.is_idle and not self._question:
            self._ask(self._service)
        return changes

    def keep_after(self) -> int:
        """Return the time of the open question, since later diffs may overtake its answer."""
        return self._question.asked_at if self._question else self.context.time.steady

    def causes(self) -> list[Cause]:
        """Return why move_group's scene is not known."""
        causes, robot, living = super().causes(), self.context.scene.robot, self._living()
        if not living and (self.streams[0].ever or causes):
            fix = "start move_group with publish_planning_scene, in this node's namespace"
            causes.append(Cause(Doubt.MISSING, SUBJECT, f"nothing publishes {TOPIC}; {fix}"))
        elif len(living) > 1:
            reason = f"several nodes ({listed(sorted(living.values()))}) publish {TOPIC}; remap one"
            causes.append(Cause(Doubt.AMBIGUOUS, SUBJECT, reason))
        theirs = self.updates.model.planning_frame
        if robot and theirs and theirs != planning_frame(robot):
            reason = f"move_group plans in '{theirs}'; set robot_description_semantic to its SRDF"
            causes.append(Cause(Doubt.AMBIGUOUS, SUBJECT, reason))
        return causes

    def _is_lost(self) -> bool:
        return (LOST, "") in self.updates.model.faults

    def _since(self, steady: int | None) -> int:
        return 0 if steady is None else self.context.time.steady - steady

    def _living(self) -> dict[str, str]:
        return {id: node for id, node in self._listed.items() if id not in self._presumed_dead}

    def _servers(self) -> list[str]:
        dead = (node for id, node in self._listed.items() if id in self._presumed_dead)
        servers = Counter(self._service.servers if self._service else ())
        return sorted((servers - Counter(dead)).elements())

    def _ask(self, service: SceneService) -> None:
        now = self.context.time.steady
        if self._is_lost():
            components = EVERYTHING
        else:
            components = OBJECTS if now >= self._objects_due else NAME
        self._heard_at = self._heard_at or now
        self._question = _SceneRequest(components, now, service.ask(components))

    def _gather(self, question: _SceneRequest) -> None:
        answers, expected = list(question.answers), max(len(self._servers()), 1)
        if len(answers) < expected and self._since(question.asked_at) >= self._patience:
            self._question, self._patience = None, min(2 * self._patience, _LONGEST_PATIENCE)
        if len(answers) < expected or self._since(question.asked_at) < _ROUND:
            return
        self._question, self._patience = None, _FIRST_PATIENCE
        self._heard_at = self.context.time.steady
        if len(answers) > expected:
            self._presumed_dead.clear()
        if question.components != NAME:
            self._take(question, answers)

    def _take(self, question: _SceneRequest, answers: list[Any]) -> None:
        """Take the scene that all servers gave. If they differ, have move_group publish its own."""
        now, size = self.context.time.steady, max(size_of(SCENE, scene) for scene in answers)
        pause = 1 + size / _TRIANGLES_PER_SECOND if size <= _MOST_TRIANGLES else 1e9
        self._objects_due = now + int(pause * SECOND)
        if all(scene is answers[0] for scene in answers):
            # A diff that came meanwhile may be older than the answer or newer. It holds whole
            # objects, so applying it again does no harm.
            new = Update(SCENE, now, message=answers[0], is_partial=question.components == OBJECTS)
            self.updates.add(new, lambda other: other.arrived > question.asked_at)
            self._disputed = []
        elif self._is_lost() or set(map(id, answers)) != set(map(id, self._disputed)):
            self._provoked_at, self._disputed = self._provoked_at or now, answers
            scales = [scene.link_scale for scene in answers]
            shared = (one for one in scales[0] if all(one in others for others in scales))
            if self._service and (unchanged := next(shared, None)):
                self._service.provoke(unchanged)
