"""`planning_scene: own`: the node takes the topics that move_group would."""

import contextlib

from ....errors import VertexRayError
from ....inputs.discovery import LONGEST_SAFE_PAUSE, REDISCOVERY
from ....inputs.late_starts import LateStarts
from ....inputs.messages import HEARD_LATE, Message
from ....inputs.source import Context
from ....wire import moveit
from ....world.cause import Cause, Doubt
from .base import SUBJECT, PlanningSceneSource
from .changes import ATTACHED_TOPIC, OBJECT_TOPIC, Content, read


class OwnScene(PlanningSceneSource):
    """Starts empty, with the SRDF's matrix. Nobody else holds the scene, so none can be asked."""

    topics = ("planning_scene", OBJECT_TOPIC, ATTACHED_TOPIC)
    fix_for_loss = "send a full scene on planning_scene, with the joints and neither is_diff set"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._deaf_until = -1  # the steady time until which a new publisher may be an old one
        self._late_starts = LateStarts()

    def receive(self, message: Message) -> None:
        """Queue an object, an attached object or a scene."""
        self.changes.add(message)
        self._late_starts.hear(message.topic + message.publisher)
        if self._late_starts.reason():
            with contextlib.suppress(VertexRayError):  # `changes` counts it as lost
                self._make_up_for_late_starts(message)

    def lose(self, topic: str, publisher: str, reason: str) -> None:
        """Keep the scene in doubt. A volatile publisher may also repeat what we missed."""
        if reason == HEARD_LATE:
            self._late_starts.expect(reason)
        else:
            super().lose(topic, publisher, reason)

    def publishers_changed(self, topic: str) -> None:
        """Count what a publisher may have sent while it could not reach us as lost."""
        for publisher in self.context.publishers[topic]:
            if publisher.mismatch:
                self.lose(topic, "", f"the publisher {publisher.node} {publisher.mismatch}")
        if self.context.time.steady <= self._deaf_until:
            self._deaf_until = -1
            self.lose(topic, "", f"a publisher on {topic} started while the node stood still")

    def update(self) -> None:
        """Apply what has arrived."""
        time = self.context.time
        if time.pause > LONGEST_SAFE_PAUSE and not self.has_had_publishers():
            self._deaf_until = time.steady + REDISCOVERY
        super().update()

    def causes(self) -> list[Cause]:
        """Return why the planning scene may be incomplete or out of date."""
        causes = super().causes()
        if reason := self._late_starts.reason():
            causes.append(
                Cause(Doubt.LOST, SUBJECT, f"{reason}; repeat its objects, or {self.fix_for_loss}")
            )
        return causes

    def _make_up_for_late_starts(self, message: Message) -> None:
        content = read(message, quick=False)
        if isinstance(content, moveit.PlanningScene) and _replaces_all(content):
            self._late_starts = LateStarts()
        else:
            self._late_starts.note_names(message.topic + message.publisher, _added_ids(content))


def _replaces_all(scene: moveit.PlanningScene) -> bool:
    return not scene.is_diff and not scene.state.is_diff and scene.state.has_joints


def _added_ids(content: Content) -> set[str]:
    if isinstance(content, moveit.PlanningScene):
        objects = [*content.objects, *(one.object for one in content.state.attached)]
    else:
        objects = [content.object if isinstance(content, moveit.AttachedObject) else content]
    return {one.id for one in objects if one.operation == moveit.Operation.ADD}
