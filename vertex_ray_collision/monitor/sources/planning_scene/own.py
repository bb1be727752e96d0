"""`planning_scene: own`: the node takes the topics that move_group would."""

from ...discovery import LONGEST_SAFE_PAUSE, REDISCOVERY
from ...inputs import Message
from .base import PlanningSceneSource
from .changes import ATTACHED_TOPIC, OBJECT_TOPIC


class OwnScene(PlanningSceneSource):
    """Starts empty, with the SRDF's matrix. Nobody else holds the scene, so none can be asked."""

    topics = ("planning_scene", OBJECT_TOPIC, ATTACHED_TOPIC)
    fix_for_loss = "send a full scene on planning_scene, with the joints and neither is_diff set"
    _deaf_until = -1  # the steady time until which a new publisher may have been there all along

    def receive(self, message: Message) -> None:
        """Queue an object, an attached object or a scene."""
        self.changes.add(message)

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
