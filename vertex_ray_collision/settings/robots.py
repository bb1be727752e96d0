"""The parameter `robots`, and `robots.<name>.*`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

from .. import values
from ..errors import VertexRayError, about, suggest
from ..robot.joining import check_names
from ..robot.xacro_expansion import parse_assignments

ROBOT_KEYS = {
    "robot_description": "URDF text or file. Empty: as the node's, else its latched topic.",
    "robot_description_semantic": "SRDF text or file. Empty: as the node's.",
    "xacro_args": "Arguments for those files, added to the node's.",
    "frame_prefix": "Put before its link names to get their frames. Not set: found in TF.",
}
_NAMESPACE = re.compile(r"/?[^\W\d]\w*(/[^\W\d]\w*)*", re.ASCII)


@dataclass(frozen=True)
class RobotSettings:
    """Where one robot's inputs are. Without `robots`, the node's only robot has no namespace."""

    namespace: str = ""
    robot_description: str = ""
    robot_description_semantic: str = ""
    xacro_args: tuple[str, ...] = ()
    frame_prefix: str | None = None

    @property
    def name(self) -> str:
        """Its name in the joined robot."""
        return self.namespace.removeprefix("/")

    @property
    def frame_prefixes(self) -> list[str]:
        """The prefixes that its frames may have, the most specific first."""
        if self.frame_prefix is not None:
            return [self.frame_prefix]
        stems = dict.fromkeys([self.name, self.name.rpartition("/")[2]])
        return [*(stem + mark for stem in stems for mark in "/_"), ""]

    def topic(self, name: str) -> str:
        """Return the name of a topic in its namespace."""
        return f"{self.namespace}/{name}" if self.namespace else name

    def parameter(self, key: str) -> str:
        """Return the name of the parameter that sets a key for this robot alone."""
        return f"robots.{self.name}.{key}" if self.namespace else key

    def joined(self, name: str) -> str:
        """Return the name that one of its links or joints has in the scene."""
        return f"{self.name}/{name}" if self.namespace else name

    def completed(self, shared: "RobotSettings") -> "RobotSettings":
        """Return it with the shared files where it has none of its own."""
        return replace(
            self,
            robot_description=self.robot_description or shared.robot_description,
            robot_description_semantic=(
                self.robot_description_semantic or shared.robot_description_semantic
            ),
            xacro_args=(*shared.xacro_args, *self.xacro_args),
        )


def parse_robots(namespaces: tuple[str, ...], given: Mapping[str, object]) -> list[RobotSettings]:
    """Return each robot's own settings, from the parameters `robots.*` by their dotted names."""
    with about("robots"):
        for namespace in namespaces:
            if not _NAMESPACE.fullmatch(namespace):
                raise VertexRayError(f"'{namespace}' is no namespace; give one such as 'left'")
        check_names([namespace.removeprefix("/") for namespace in namespaces])
    robots = {it.name: it for it in map(RobotSettings, namespaces)}
    for parameter, value in given.items():
        name, _, key = parameter.removeprefix("robots.").rpartition(".")
        with about(f"unknown parameter '{parameter}'"):
            if name not in robots:
                raise VertexRayError(
                    "list the namespaces as `robots: [left, right]`, and give each one's keys "
                    "as in `robots.left.frame_prefix`"
                )
            if key not in ROBOT_KEYS:
                raise VertexRayError(suggest(key, ROBOT_KEYS))
        robots[name] = replace(robots[name], **{key: _convert(parameter, value)})  # type: ignore[arg-type]
    return list(robots.values())


def xacro_words(value: object, name: str) -> tuple[str, ...]:
    """Return the name:=value words of `xacro_args`, which may be a list or one text."""
    if isinstance(value, str):
        value = re.split(r"\s+(?=\S+:=)", value.strip())
    words = values.texts(value, name)
    with about(name):
        parse_assignments(words)
    return words


def _convert(name: str, value: object) -> object:
    if name.endswith(".xacro_args"):
        return xacro_words(value, name)
    text = values.text(value, name)
    return text if text.strip() else ""
