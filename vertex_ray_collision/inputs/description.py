"""A robot's URDF, from the parameter or from the latched topic, and its frame prefix."""

from collections.abc import Callable, Collection, Iterator
from functools import partial

from ..errors import VertexRayError
from ..geometry.formats import isolated
from ..robot.documents import Document
from ..robot.robot import Robot
from ..settings.parameters import Settings
from ..wire.cdr import Reader
from ..world.cause import Cause, Doubt
from ..world.cell import find_prefix
from ..world.changes import Change, SetPrefix, SetRobot
from .configured import URDF, read_blueprint
from .latched_stream import LatchedStream
from .loading import Loading
from .messages import Loss, Message
from .source import Context, Source

_DOCUMENTS = URDF, "robot_description_semantic"  # parameters


class DescriptionSource(Source):
    """Loads each new robot on the side. The old one stays checked meanwhile, and if that fails.

    Living publishers that latch different texts contradict each other, so neither one wins.

    Args:
        name: The robot's key in `Settings.each_robot`.
    """

    def __init__(self, context: Context, name: str) -> None:
        self._name = name
        self._stream = LatchedStream(context.settings.each_robot[name].topic(URDF), context.time)
        streams = [self._stream] if context.settings.reads_description_of(name) else []
        super().__init__(context, *streams)
        self._prefix: str | None = None  # as TF has shown it
        self._sought_in = -1  # the buffer's version
        self._robot = Loading[Robot](context.loader, context.time)
        self._standing: list[Message] = []
        self._chosen: str | None = None
        self._conflict = ""
        self._loss = ""

    def receive(self, message: Message) -> None:
        """Take a URDF. The same text again is read again only if it had an error."""
        text = Reader(message.data).string()
        self._loss = ""
        if text == self._chosen and self._robot.error:
            self._load_chosen()

    def lose(self, loss: Loss) -> None:
        """Keep the robot in doubt until a description comes again."""
        self._loss = f"{loss.reason}; publish it again"

    def prepare(self, settings: Settings, given: Collection[str]) -> Callable[[], None]:
        """Parse a new URDF or SRDF, so that a bad one is refused before anything changes.

        One that is set to the same value is read again, since its files may have changed.
        """
        old, new = (it.each_robot[self._name] for it in (self.context.settings, settings))
        is_renewed = any(name in given and getattr(settings, name) for name in _DOCUMENTS)
        if new == old and not is_renewed:
            return lambda: None
        if new.robot_description:
            return partial(self._load, partial(Robot, read_blueprint(settings, new), isolated.read))
        if old.robot_description:
            raise VertexRayError("robot_description cannot be emptied; give another URDF")
        if self._chosen:
            read_blueprint(settings, new, _document(self._chosen))
        return self._load_chosen

    def update(self) -> Iterator[Change]:
        """Choose among the descriptions that stand, and give a robot that has finished loading."""
        if robot := self._robot.take():
            for text in robot.warnings:
                self.context.warn(f"{self._name}: {text}" if self._name else text)
            yield SetRobot(robot, self._name)
            self._prefix, self._sought_in = None, -1
        if self._name:
            yield from self._seek_prefix()
        standing = self._stream.standing
        if standing != self._standing and self.context.settings.reads_description_of(self._name):
            self._standing = standing
            self._choose()

    def causes(self) -> list[Cause]:
        """Return why the robot is missing, out of date or in doubt."""
        settings, scene = self.context.settings, self.context.scene
        is_read, publishers = settings.reads_description_of(self._name), self._stream.publishers
        given = settings.each_robot[self._name]
        expected = publishers or settings.use_robot_description == "true" or not settings.has_links
        if self._conflict and is_read:
            kind, reason = Doubt.AMBIGUOUS, self._conflict
        elif self._loss and is_read:
            kind, reason = Doubt.LOST, self._loss
        elif self._robot.is_busy:
            kind, reason = Doubt.LOADING, "still loading"
        elif self._robot.error:
            kind, reason = Doubt.REFUSED, f"refused: {self._robot.error}"
        elif self._name and self._name not in scene.cell.loaded:
            fix = f"start robot_state_publisher there, or set {given.parameter(URDF)}"
            kind, reason = Doubt.MISSING, f"no robot yet; {self._stream.mismatch or fix}"
        elif self._name and not scene.cell.loaded[self._name].elements:
            fix = "add <collision> elements, or set use_visuals"
            kind, reason = Doubt.MISSING, f"no link has geometry; {fix}"
        elif self._name:
            return []
        elif scene.robot is None and is_read and expected:
            fix = "start robot_state_publisher, or set robot_description or links.*"
            if settings.has_links:
                fix = "publish it, or set use_robot_description to false"
            fix = self._stream.mismatch or fix
            kind, reason = Doubt.MISSING, f"the scene is empty: no robot yet; {fix}"
        elif not scene.frames or not scene.frames[0].of_robot:
            fix = "add <collision> elements or links.*, or set use_visuals"
            kind, reason = Doubt.MISSING, f"the scene is empty: no link has geometry; {fix}"
        else:
            return []
        return [Cause(kind, self._stream.topic, reason)]

    def _seek_prefix(self) -> Iterator[Change]:
        """Find the robot's frame prefix in TF. Only a more specific one replaces it later."""
        cell, buffer = self.context.scene.cell, self.context.buffer
        if cell.robot is None or self._sought_in == buffer.version:
            return
        self._sought_in, given = buffer.version, self.context.settings.each_robot[self._name]
        shown = self._prefix, find_prefix(given, cell.loaded[self._name], buffer.frames)
        self._prefix = next((it for it in given.frame_prefixes if it in shown), None)
        if self._prefix == "" and self._has_prefixed_twin():  # plain frames may be a third one's
            self._prefix = given.frame_prefixes[0]
        if self._prefix is not None and self._prefix != cell.prefixes[self._name]:
            yield SetPrefix(self._name, self._prefix)

    def _has_prefixed_twin(self) -> bool:
        """Return whether a robot with the same root link has a frame prefix in TF."""
        loaded, each = self.context.scene.cell.loaded, self.context.settings.each_robot
        return any(
            robot.root == loaded[self._name].root
            and find_prefix(each[name], robot, self.context.buffer.frames)
            for name, robot in loaded.items()
        )

    def _choose(self) -> None:
        """Load one of the standing descriptions if it is new, and note whether they conflict."""
        try:
            texts = [Reader(message.data).string() for message in self._standing]
        except VertexRayError:
            self._conflict = "one of its messages could not be read; fix that publisher"
            return
        if not texts:
            return
        was_disputed, self._conflict = bool(self._conflict), ""
        if len(set(texts)) > 1:
            self._conflict = (
                f"its publishers ({self._stream.node_names(self._standing)}) give different "
                "robots; remap the one that is not meant, or set the parameter robot_description"
            )
            if self._chosen in texts:
                return
        elif was_disputed and self._is_other_smaller_robot(texts[0]):
            self._conflict = (
                "the publisher of the robot has gone, and the one that remains gives another, "
                "smaller one; start it again, or restart this node"
            )
            return
        if texts[0] != self._chosen:
            self._chosen = texts[0]
            self._load_chosen()

    def _is_other_smaller_robot(self, text: str) -> bool:
        """Return whether a URDF has fewer <collision> elements, and none of the robot's links."""
        robot = self.context.scene.cell.loaded.get(self._name)
        if robot is None or text.count("<collision") >= (self._chosen or "").count("<collision"):
            return False
        return not any(f'"{link}"' in text or f"'{link}'" in text for link in robot.elements)

    def _load_chosen(self) -> None:
        settings, text = self.context.settings, self._chosen
        if text is not None:
            read = partial(read_blueprint, settings, settings.each_robot[self._name])
            self._load(lambda: Robot(read(_document(text)), isolated.read))

    def _load(self, build: Callable[[], Robot]) -> None:
        self._robot.cancel()
        self._robot.request(build)


def _document(text: str) -> Document:
    """Return a message's text as a URDF. It never names a file, nor runs through xacro."""
    if "<" not in text:
        raise VertexRayError("the message holds no XML; publish the URDF's text")
    return Document(text, "URDF")
