"""The SRDF that move_group latches."""

import copy

from ..errors import VertexRayError
from ..inputs.messages import Message
from ..inputs.source import Context, Source
from ..robot import srdf
from ..robot.documents import Document
from ..robot.robot import Robot
from ..wire.cdr import Reader
from ..world.cause import Cause, Doubt

_TOPIC = "robot_description_semantic"


class SemanticsSource(Source):
    """Gives the robot the SRDF on the topic, unless the parameter of that name gives one."""

    topics = (_TOPIC,)

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._texts: dict[str, str] = {}  # by publisher, oldest first
        self._applied: tuple[Robot | None, str] = None, ""
        self._error = ""

    def receive(self, message: Message) -> None:
        """Take an SRDF."""
        text = Reader(message.data).string()
        self._texts.pop(message.publisher, None)
        self._texts[message.publisher] = text
        self._error = self._error if text == self._applied[1] else ""

    def lose(self, topic: str, publisher: str, reason: str) -> None:
        """The SRDF may have changed, so it is in doubt until one comes again."""
        self._error = f"{reason}; publish it again"
        self._applied, self._texts = (None, ""), {}

    def update(self) -> None:
        """Read the newest SRDF against the present robot, whose meshes stay loaded."""
        robot = self.context.scene.robot
        if robot is None or not self._texts or self._is_overruled():
            return
        text = next(reversed(self._texts.values()))
        if (robot, text) == self._applied:
            return
        self._applied, self._error = (robot, text), ""
        try:
            semantics = srdf.parse(Document(text, "SRDF"), robot.description)
        except VertexRayError as error:
            self._error = f"refused: {error}"
            return
        robot = copy.copy(robot)
        robot.semantics = semantics
        self.context.scene.set_robot(robot)
        self._applied = robot, text
        for warning in semantics.warnings:
            self.context.warn(warning)

    def tidy(self) -> None:
        """Forget all but the newest text of the publishers that are gone."""
        living = {publisher.id for publisher in self.context.publishers.get(_TOPIC, ())}
        remaining = {id: text for id, text in self._texts.items() if id in living}
        self._texts = remaining or dict(list(self._texts.items())[-1:])

    def causes(self) -> list[Cause]:
        """Return why the SRDF is unreadable, on its way or in dispute."""
        if self._is_overruled():
            return []
        publishers = self.context.publishers.get(_TOPIC, ())
        living = {p.id: self._texts[p.id] for p in publishers if p.id in self._texts}
        fix = f"set the parameter {_TOPIC}"
        if self._error:
            kind, reason = Doubt.REFUSED, self._error
        elif len(set(living.values())) > 1:
            kind = Doubt.AMBIGUOUS
            reason = f"its publishers ({self.context.node_names(living)}) differ; {fix}"
        elif publishers and not self._texts:
            kind = Doubt.MISSING
            state = publishers[0].mismatch or "has sent nothing yet"
            reason = f"its publisher {publishers[0].node} {state}; or else {fix}"
        else:
            return []
        return [Cause(kind, _TOPIC, reason)]

    def _is_overruled(self) -> bool:
        return bool(self.context.settings.robot_description_semantic.strip())
