"""`planning_scene: own`: the node takes the topics that move_group would."""

from ..inputs.discovery import LONGEST_SAFE_PAUSE, REDISCOVERY
from ..inputs.late_starts import LateStarts
from ..inputs.messages import HEARD_LATE, Message
from ..inputs.source import Context
from ..world.cause import Cause, Doubt
from .changes import Change
from .installer import SUBJECT
from .messages import OWN_TOPICS, SCENE, Decode, Operation, has_joints, objects_in, operation_of
from .model import Model
from .source import PlanningSceneSource


class OwnScene(PlanningSceneSource):
    """Starts empty, with the SRDF's matrix. Nobody else holds the scene, so none can be asked."""

    topics = tuple(OWN_TOPICS)

    def __init__(self, context: Context, decode: Decode) -> None:
        super().__init__(context, decode, Model())
        self._deaf_until = -1  # the steady time until which a new publisher may be an old one
        self._late_starts = LateStarts()

    def fix_for_loss(self) -> str:
        """Return what brings a full scene."""
        return "send a full scene on planning_scene, with the joints and neither is_diff set"

    def receive(self, message: Message) -> None:
        """Queue a message, ahead of those on other topics that were sent after it."""
        new = self.change_of(message)
        self.changes.add(new, lambda other: other.kind != new.kind and other.sent > new.sent > 0)
        self._late_starts.hear(new.kind + new.publisher)

    def note(self, change: Change) -> None:
        """A full scene makes up for a missed start, and so does repeating objects unchanged."""
        if not self._late_starts.reason():
            return
        message = change.message
        state = message.robot_state if change.kind == SCENE and not message.is_diff else None
        if state and not state.is_diff and has_joints(state):
            self._late_starts = LateStarts()
        else:
            world, attached = objects_in(change.kind, message)
            added = (one for one in world + attached if operation_of(one) == Operation.ADD)
            placed = {
                f"{one.id} {one.pose} {one.primitive_poses} {one.mesh_poses}" for one in added
            }
            self._late_starts.note_names(change.kind + change.publisher, placed)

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
            reason = f"{reason}; repeat its objects, or {self.fix_for_loss()}"
            causes.append(Cause(Doubt.LOST, SUBJECT, reason))
        return causes
