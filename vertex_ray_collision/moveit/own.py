"""`planning_scene: own`: the node takes the topics that move_group would."""

from ..inputs.late_starts import LateStarts
from ..inputs.messages import LateStart, Message
from ..inputs.source import Context
from ..world.cause import Cause, Doubt
from . import messages
from .installer import SUBJECT
from .messages import OWN_TOPICS, SCENE, TYPES, Decode, Operation
from .model import Model
from .source import PlanningSceneSource
from .updates import Update


class OwnScene(PlanningSceneSource):
    """A planning scene that only this node keeps. It starts empty, with the SRDF's matrix."""

    def __init__(self, context: Context, decode: Decode) -> None:
        super().__init__(context, decode, Model(), OWN_TOPICS)
        self._late_starts = LateStarts(context.time)
        self._had_full_scene = False  # since the node started

    def fix_for_loss(self) -> str:
        """Return what brings a full scene."""
        return "send a full scene on planning_scene, with the joints and neither is_diff set"

    def receive(self, message: Message) -> None:
        """Queue a message, ahead of those on other topics that were sent after it."""
        new = self.update_of(message)
        self.updates.add(new, lambda other: other.kind != new.kind and other.sent > new.sent > 0)

    def note(self, update: Update) -> None:
        """End the doubt about a missed start on a full scene, or on objects repeated unchanged."""
        message = update.message
        state = message.robot_state if update.kind == SCENE and not message.is_diff else None
        if state and not state.is_diff and messages.has_joints(state):
            self._late_starts.end()
            self._had_full_scene = True
        elif self._late_starts.is_doubted(update.kind + update.publisher):
            world, attached = messages.objects_in(update.kind, message)
            added = (one for one in world + attached if messages.operation_of(one) == Operation.ADD)
            placed = {one.id: f"{one.pose} {one.primitive_poses} {one.mesh_poses}" for one in added}
            self._late_starts.hear(update.kind + update.publisher, placed)

    def start_late(self, start: LateStart) -> None:
        """Keep the scene in doubt until that publisher repeats what we missed."""
        if start.silence is None or not self._had_full_scene:
            self._late_starts.add(start._replace(publisher=TYPES[start.topic] + start.publisher))

    def causes(self) -> list[Cause]:
        """Return why the planning scene may be incomplete or out of date."""
        causes = super().causes()
        if reason := self._late_starts.reason():
            reason = f"{reason}; repeat its objects, or {self.fix_for_loss()}"
            causes.append(Cause(Doubt.LOST, SUBJECT, reason))
        return causes
