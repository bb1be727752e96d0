"""The robot's URDF, from the parameter or from the latched topic."""

from collections.abc import Callable, Collection
from concurrent.futures import Future
from functools import partial

from ..errors import VertexRayError, explain, listed
from ..geometry.formats import isolated
from ..robot.documents import Document
from ..robot.robot import Robot
from ..settings.parameters import Settings
from ..wire.cdr import Reader
from ..world.cause import Cause, Doubt
from .configured import read_blueprint
from .messages import Message
from .source import Context, Source

_TOPIC = "robot_description"
_DOCUMENTS = "robot_description", "robot_description_semantic"  # parameters


class DescriptionSource(Source):
    """Loads each new robot on the side. The old one stays checked meanwhile, and if that fails.

    Living publishers that latch different texts contradict each other, so neither one wins.
    """

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.topics = (_TOPIC,) if context.settings.reads_description_topic else ()
        self._texts: dict[str, str] = {}  # by publisher, oldest first
        self._unattributed: dict[str, None] = {}  # the texts of publishers that are not identified
        self._publisher_count = 0
        self._recount: list[str] | None = None  # those texts as they come again, after one has left
        self._chosen: str | None = None
        self._conflict = ""
        self._loss = ""
        self._error = ""
        self._loading: Future[Robot] | None = None

    def receive(self, message: Message) -> None:
        """Take a URDF. The same text again is read again only if it had an error."""
        text = Reader(message.data).string()
        if message.publisher:
            self._texts.pop(message.publisher, None)
            self._texts[message.publisher] = text
        elif self._recount is not None:
            self._recount.append(text)
            if len(self._recount) < self._publisher_count:
                return
            self._unattributed, self._recount = dict.fromkeys(self._recount), None
        else:
            earlier = self._unattributed if self._publisher_count > 1 else {}
            self._unattributed = {**earlier, text: None}
        self._loss = ""
        self._choose(retry=True)

    def lose(self, topic: str, publisher: str, reason: str) -> None:
        """The robot may have changed, so it is in doubt until a description comes again."""
        self._loss = f"{reason}; publish it again"

    def publishers_changed(self, topic: str) -> None:
        """Let the text of the publishers that remain stand."""
        living = {publisher.id for publisher in self.context.publishers[topic]}
        if len(living) < self._publisher_count and self._unattributed:
            self._recount = []
        self._publisher_count = len(living)
        if remaining := {id: text for id, text in self._texts.items() if id in living}:
            self._texts = remaining
            self._choose(retry=False)
        else:
            self._texts = {}

    def prepare(self, settings: Settings, given: Collection[str]) -> Callable[[], None]:
        """Parse a new URDF or SRDF, so that a bad one is refused before anything changes.

        One that is set to the same value is read again, since its files may have changed.
        """
        old = self.context.settings
        is_renewed = any(name in given and getattr(settings, name) for name in _DOCUMENTS)
        if settings.robot_options == old.robot_options and not is_renewed:
            return lambda: None
        if settings.robot_description.strip():
            blueprint = read_blueprint(settings, settings.robot_description)
            return partial(self._load, partial(Robot, blueprint, isolated.read))
        if old.robot_description.strip():
            raise VertexRayError("robot_description cannot be emptied; give another URDF")
        if self._chosen:
            read_blueprint(settings, _document(self._chosen))
        return self._load_chosen

    def update(self) -> None:
        """Take in a robot that has finished loading."""
        if self._loading is None or not self._loading.done():
            return
        load, self._loading = self._loading, None
        if error := load.exception():
            self._error = f"refused: {explain(error)}"
            return
        self.context.scene.set_robot(load.result())
        for text in load.result().warnings:
            self.context.warn(text)

    def causes(self) -> list[Cause]:
        """Return why the robot is missing, out of date or in doubt."""
        settings, scene = self.context.settings, self.context.scene
        publishers = self.context.publishers.get(_TOPIC, ())
        expected = publishers or settings.use_robot_description == "true" or not settings.has_links
        if (self._conflict or self._loss) and settings.reads_description_topic:
            reason = self._conflict or self._loss
        elif self._error or self._loading:
            reason = self._error or "still loading"
        elif scene.robot is None and settings.reads_description_topic and expected:
            fixes = [f"its publisher {p.node} {p.mismatch}" for p in publishers if p.mismatch]
            fix = "start robot_state_publisher, or set robot_description or links.*"
            if settings.has_links:
                fix = "publish it, or set use_robot_description to false"
            reason = f"the scene is empty: no robot yet; {fixes[0] if fixes else fix}"
        elif not scene.frames or not scene.frames[0].of_robot:
            fix = "add <collision> elements or links.*, or set use_visuals"
            reason = f"the scene is empty: no link has geometry; {fix}"
        else:
            return []
        return [Cause(Doubt.MISSING, _TOPIC, reason)]

    def _choose(self, retry: bool) -> None:
        if not self.context.settings.reads_description_topic:
            return
        texts = [*self._texts.values(), *self._unattributed]
        was_disputed, self._conflict = bool(self._conflict), ""
        if len(set(texts)) > 1:
            nodes = sorted(publisher.node for publisher in self.context.publishers.get(_TOPIC, ()))
            self._conflict = (
                f"its publishers ({listed(nodes)}) give different robots; remap the one that is "
                "not meant, or set the parameter robot_description"
            )
            if self._chosen in texts:
                return
        elif was_disputed and self._is_lesser(texts[0]):
            self._conflict = (
                "the publisher of the robot has gone, and the one that remains gives another, "
                "smaller one; start it again, or restart this node"
            )
            return
        if texts[0] != self._chosen or (retry and self._error):
            self._chosen = texts[0]
            self._load_chosen()

    def _is_lesser(self, text: str) -> bool:
        """Return whether a URDF is no new version of the robot, but a small other one."""
        robot = self.context.scene.robot
        if robot is None or text.count("<collision") >= (self._chosen or "").count("<collision"):
            return False
        return not any(f'"{link}"' in text or f"'{link}'" in text for link in robot.elements)

    def _load_chosen(self) -> None:
        settings, text = self.context.settings, self._chosen
        if text is not None:
            self._load(lambda: Robot(read_blueprint(settings, _document(text)), isolated.read))

    def _load(self, build: Callable[[], Robot]) -> None:
        if self._loading:
            self._loading.cancel()
        self._loading, self._error = self.context.loader.submit(build), ""


def _document(text: str) -> Document:
    """Unlike the parameter, the topic never names a file, and is never run through xacro."""
    if "<" not in text:
        raise VertexRayError("the message holds no XML; publish the URDF's text")
    return Document(text, "URDF")
