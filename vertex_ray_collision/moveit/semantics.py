"""The SRDF that move_group latches."""

import copy
from collections.abc import Iterator

from ..errors import VertexRayError
from ..inputs.latched_stream import LatchedStream
from ..inputs.messages import Loss, Message
from ..inputs.source import Context, Source
from ..robot import srdf
from ..robot.documents import Document
from ..robot.robot import Robot
from ..wire.cdr import Reader
from ..world.cause import Cause, Doubt
from ..world.changes import Change, SetRobot

_TOPIC = "robot_description_semantic"


class SemanticsSource(Source):
    """Gives the robot the SRDF on the topic, unless the parameter of that name gives one."""

    def __init__(self, context: Context) -> None:
        self._stream = LatchedStream(_TOPIC, context.time)
        super().__init__(context, self._stream)
        self._standing: list[bytes] = []  # or those that stood last
        self._applied: tuple[Robot | None, bytes] = None, b""
        self._loss = self._error = ""

    def receive(self, message: Message) -> None:
        """Take an SRDF."""
        Reader(message.data).string()  # raises if it is damaged
        self._loss = ""

    def lose(self, loss: Loss) -> None:
        """Keep the SRDF in doubt until one comes again."""
        self._loss = f"{loss.reason}; publish it again"

    def update(self) -> Iterator[Change]:
        """Read the newest SRDF against the present robot, whose meshes stay loaded."""
        robot = self.context.scene.robot
        self._standing = [message.data for message in self._stream.standing] or self._standing[-1:]
        if robot is None or not self._standing or self._is_overruled():
            return
        text = self._standing[-1]
        if (robot, text) == self._applied:
            return
        self._applied, self._error = (robot, text), ""
        try:
            semantics = srdf.parse(Document(Reader(text).string(), "SRDF"), robot.description)
        except VertexRayError as error:
            self._error = f"refused: {error}"
            return
        robot = copy.copy(robot)
        robot.semantics = semantics
        yield SetRobot(robot)
        self._applied = robot, text
        for warning in semantics.warnings:
            self.context.warn(warning)

    def causes(self) -> list[Cause]:
        """Return why the SRDF is unreadable, on its way or in dispute."""
        if self._is_overruled():
            return []
        publishers, fix = self._stream.publishers, f"set the parameter {_TOPIC}"
        if self._loss:
            kind, reason = Doubt.LOST, self._loss
        elif self._error:
            kind, reason = Doubt.REFUSED, self._error
        elif len({data.rstrip(b"\0") for data in self._standing}) > 1:
            kind = Doubt.AMBIGUOUS
            nodes = self._stream.node_names(self._stream.standing)
            reason = f"its publishers ({nodes}) differ; {fix}"
        elif publishers and not self._standing:
            kind = Doubt.MISSING
            state = publishers[0].mismatch or "has sent nothing yet"
            reason = f"its publisher {publishers[0].node} {state}; or else {fix}"
        else:
            return []
        return [Cause(kind, _TOPIC, reason)]

    def _is_overruled(self) -> bool:
        return bool(self.context.settings.robot_description_semantic.strip())
