"""What is in the scene now. Loading happens on the side, and is a cause of `unknown` meanwhile."""

from collections.abc import Callable
from concurrent.futures import Executor, Future
from functools import partial

from ..errors import VertexRayError, explain
from ..geometry.formats import isolated
from ..robot.robot import Blueprint, Robot
from ..settings.parameters import Settings
from .arrangement import Arrangement, Cause, arrange, load_scene, read_blueprint
from .obstacles import Obstacles

_DESCRIPTION = "robot_description"


class Inventory:
    """Loads all that the parameters name before it returns, and raises if any of it is bad."""

    def __init__(self, settings: Settings, loader: Executor, warn: Callable[[str], None]) -> None:
        self.settings = settings
        self.obstacles = Obstacles(loader, settings.package_paths, warn)
        self._loader, self._warn = loader, warn
        self._topic_text = ""
        self._loading: Future[Robot] | None = None
        self._refusal = ""
        self._configured, self._arrangement, warnings = load_scene(settings)
        self._robot = self._arrangement.layout.robot
        self._outdated = False
        for text in warnings:
            warn(text)

    def prepare(self, settings: Settings) -> Callable[[], None]:
        """The change to new settings, as a quick call. Raises if a new URDF or SRDF is bad.

        This part changes nothing, so ticks may go on while it parses.
        """
        old, blueprint = self.settings, None
        if (settings.robot_description, settings.robot_description_semantic) != (
            old.robot_description,
            old.robot_description_semantic,
        ):
            if settings.robot_description.strip():
                blueprint = read_blueprint(settings, settings.robot_description)
            elif old.robot_description.strip():
                raise VertexRayError("robot_description cannot be emptied; give another URDF")
            elif self._topic_text:
                blueprint = _from_topic(settings, self._topic_text)

        def change() -> None:
            if blueprint:
                self._load(partial(Robot, blueprint, isolated.read))
            self.settings, self._outdated = settings, True

        return change

    def receive_description(self, text: str) -> None:
        """From the topic. The same text again is read again only if it was refused."""
        if self.settings.awaits_description and (text != self._topic_text or self._refusal):
            self._topic_text, settings = text, self.settings
            self._load(lambda: Robot(_from_topic(settings, text), isolated.read))

    def current(self, now: int) -> tuple[Arrangement, list[Cause]]:
        """The bodies to check, and the reasons why they may not be all."""
        self._take_robot()
        self.obstacles.refresh(now)
        if self._outdated or self.obstacles.changed:
            self._arrangement = arrange(
                self.settings,
                self._robot,
                self._configured,
                self.obstacles.by_name,
                None if self._outdated else self._arrangement.layout,
            )
            self._outdated = self.obstacles.changed = False
        causes = list(self._arrangement.causes)
        if self.obstacles.loss:
            mend = "send DELETEALL and then all obstacles again"
            causes.append(Cause("obstacles", f"{self.obstacles.loss}; {mend}"))
        if self.obstacles.waiting:
            causes.append(Cause("obstacles", "messages are still waiting; send them less often"))
        if self._loading or self._refusal:
            causes.append(Cause(_DESCRIPTION, self._refusal or "still loading"))
        elif self._robot is None and self.settings.awaits_description:
            mend = "start robot_state_publisher, or set robot_description or links.*"
            causes.append(Cause(_DESCRIPTION, f"the scene is empty: no robot yet; {mend}"))
        elif self._arrangement.held == 0:
            mend = "add <collision> elements, or set use_visuals"
            causes.append(Cause(_DESCRIPTION, f"the scene is empty: no link has geometry; {mend}"))
        return self._arrangement, causes

    def _load(self, build: Callable[[], Robot]) -> None:
        if self._loading:
            self._loading.cancel()
        self._loading, self._refusal = self._loader.submit(build), ""

    def _take_robot(self) -> None:
        if self._loading is None or not self._loading.done():
            return
        load, self._loading = self._loading, None
        if error := load.exception():
            self._refusal = f"refused: {explain(error)}"
            return
        self._robot, self._outdated = load.result(), True
        for text in self._robot.warnings:
            self._warn(text)


def _from_topic(settings: Settings, text: str) -> Blueprint:
    """Unlike the parameter, the topic never names a file."""
    if "<" not in text:
        raise VertexRayError("the message holds no XML; publish the URDF's text")
    return read_blueprint(settings, text)
