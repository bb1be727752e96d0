"""Finds the node's input topics in a bag, whatever its namespace and remappings were."""

from collections.abc import Callable, Collection, Mapping

from ..errors import VertexRayError, listed, suggest
from ..inputs import joints
from ..inputs.markers import source as markers
from ..moveit import messages as moveit
from ..settings.parameters import Settings
from ..settings.params_file import NODE_NAME
from ..settings.sensors import CAMERA_INFO, CLEAR_TOPIC, topic_types
from .bag import RecordedTopic

OBSTACLES, JOINT_STATES = markers.TOPIC, joints.TOPIC
FOLLOWED_SCENE, OWN_SCENE = moveit.FOLLOWED_TOPIC, tuple(moveit.OWN_TOPICS)
_TYPES = {
    "/clock": "rosgraph_msgs/msg/Clock",
    "/tf": "tf2_msgs/msg/TFMessage",
    "/tf_static": "tf2_msgs/msg/TFMessage",
    "robot_description": "std_msgs/msg/String",
    "robot_description_semantic": "std_msgs/msg/String",
    JOINT_STATES: "sensor_msgs/msg/JointState",
    OBSTACLES: "visualization_msgs/msg/MarkerArray",
    CLEAR_TOPIC: "std_msgs/msg/Empty",
    **{name: f"moveit_msgs/msg/{kind}" for name, kind in moveit.TYPES.items()},
}
_SENSOR_TYPES = {
    "cloud": "sensor_msgs/msg/PointCloud2",
    "depth": "sensor_msgs/msg/Image",
    "scan": "sensor_msgs/msg/LaserScan",
    CAMERA_INFO: "sensor_msgs/msg/CameraInfo",
}


def topics_of(settings: Settings, name: str) -> list[str]:
    """Return the node's names for a topic that each robot has."""
    return [robot.topic(name) for robot in settings.each_robot.values()]


def recorded_nodes(topics: Mapping[str, RecordedTopic]) -> list[str]:
    """Return the full names of the collision nodes whose topics a bag has."""
    nodes = set()
    for name in topics:
        node, _, last = name.rpartition("/")
        if last == "in_collision" and "/bodies/" not in name:
            nodes.add(node)
        elif f"/{NODE_NAME}/" in name:
            nodes.add(name[: name.rindex(f"/{NODE_NAME}/")] + f"/{NODE_NAME}")
    return sorted(nodes - {""})


def node_beside_robot(topics: Mapping[str, RecordedTopic]) -> str:
    """Return the name that a node would have in the namespace of a bag's only robot."""
    for last in ("/robot_description", "/tf", f"/{JOINT_STATES}"):
        spaces = sorted(name.removesuffix(last) for name in topics if name.endswith(last))
        if len(spaces) > 1 and "" not in spaces:
            raise VertexRayError(
                f"the bag has several robots ({listed(spaces)}); choose one, as with "
                f"--node {spaces[0]}/{NODE_NAME}, or list them as `robots` in --params"
            )
        if spaces:
            return f"{spaces[0]}/{NODE_NAME}"
    return f"/{NODE_NAME}"


class Router:
    """Gives the bag's topic for each of the node's own names.

    Args:
        remaps: The user's choices, by the node's names with or without their `/` or `~/`.
        warn: Takes a line about a topic that was guessed, or that is not used.
    """

    def __init__(
        self,
        topics: Mapping[str, RecordedTopic],
        node: str,
        remaps: Mapping[str, str],
        warn: Callable[[str], None],
    ) -> None:
        self._node = node
        self._topics, self._warn = topics, warn
        self._namespace = node.rpartition("/")[0]
        self._remaps = {_bare(name): "/" + topic.lstrip("/") for name, topic in remaps.items()}
        self._may_guess = set(recorded_nodes(topics)) <= {node}
        for topic in self._remaps.values():
            if topic not in topics:
                raise VertexRayError(f"--remap: the bag has no {topic}; {suggest(topic, topics)}")

    def find(self, name: str, kind: str = "") -> str | None:
        """Return the bag's topic for one of the node's, if it has one."""
        kind = kind or _TYPES.get(name) or _TYPES[name.rpartition("/")[2]]
        if not (topic := self._remaps.get(_bare(name))):
            found = self._candidates(name, kind)
            if len(found) > 1:
                raise VertexRayError(
                    f"the node's {name} may have been any of {listed(found)}; choose one, as with "
                    f"--remap {_bare(name)} {found[-1]}, or give the node's --params"
                )
            topic = found[0] if found else None
        if topic and (recorded := self._topics[topic].type) != kind:
            raise VertexRayError(f"{topic} holds {recorded}, and the node's {name} must be {kind}")
        return topic

    def has_messages(self, name: str) -> bool:
        """Return whether the bag has anything for one of the node's topics."""
        topic = self.find(name)
        return topic is not None and self._topics[topic].messages > 0

    def planning_scene(self) -> str:
        """Return the value of the parameter `planning_scene` that suits the bag's topics."""
        if self.has_messages(FOLLOWED_SCENE):
            return "follow"
        return "own" if any(map(self.has_messages, OWN_SCENE)) else "none"

    def routes(self, names: Collection[str], settings: Settings) -> dict[str, str]:
        """Return the bag's topic for each of these names that has one, and warn of all doubts."""
        known = [_bare(name) for name in (*names, "/clock", *topics_of(settings, JOINT_STATES))]
        if unknown := self._remaps.keys() - set(known):
            name = min(unknown)
            raise VertexRayError(f"--remap: the node does not read {name}; {suggest(name, known)}")
        kinds = {name: _SENSOR_TYPES[kind] for name, kind in topic_types(settings.sensors).items()}
        found = {name: self.find(name, kinds.get(name, "")) for name in names}
        routes = {name: topic for name, topic in found.items() if topic}
        for name, topic in routes.items():
            if topic != self._expand(name) and _bare(name) not in self._remaps:
                self._warn(f"{topic} is taken for the node's {name}; --remap chooses another")
        for name in kinds:
            if name not in routes:
                self._warn(f"the bag has no {name} for its sensor; name the topic with --remap")
        self._warn_of_unused(routes, settings)
        return routes

    def _expand(self, name: str) -> str:
        if name.startswith("~"):
            return self._node + name[1:]
        return name if name.startswith("/") else f"{self._namespace}/{name}"

    def _candidates(self, name: str, kind: str) -> list[str]:
        """Return the topic itself, or else the topics that a remapping may have made of it."""
        usual = {self._expand(name)}
        if name in ("/tf", "/tf_static"):
            if name == "/tf_static" and (tf := self.find("/tf")) and f"{tf}_static" in self._topics:
                return [f"{tf}_static"]
            usual.add(self._namespace + name)
        found = sorted(usual & self._topics.keys())
        if not found and self._may_guess:
            of_kind = (topic for topic, it in self._topics.items() if it.type == kind)
            found = sorted(topic for topic in of_kind if topic.endswith("/" + _bare(name)))
        return [topic for topic in found if self._topics[topic].messages] or found[:1]

    def _warn_of_unused(self, routes: Mapping[str, str], settings: Settings) -> None:
        """Point out what may hold obstacles, and is not checked."""
        outputs = tuple(f"{node}/" for node in recorded_nodes(self._topics))
        doubts: list[tuple[list[str], str]] = []
        if OBSTACLES not in routes:
            doubts.append(([_TYPES[OBSTACLES]], "name one with --remap obstacles TOPIC"))
        elif not self._topics[routes[OBSTACLES]].messages:
            self._warn(
                f"{routes[OBSTACLES]} is empty; obstacles that were sent earlier are missing"
            )
        if settings.planning_scene == "own" and not any(map(self.has_messages, OWN_SCENE)):
            self._warn(f"planning_scene is own, but the bag has nothing on {listed(OWN_SCENE)}")
        if not settings.sensors:
            kinds = [_SENSOR_TYPES[kind] for kind in ("cloud", "depth", "scan")]
            doubts.append((kinds, "give --params with the node's sensors"))
        if settings.planning_scene == "none":
            doubts.append(([_TYPES[name] for name in OWN_SCENE], "set planning_scene in --params"))
        for kinds, fix in doubts:
            held = (name for name, it in self._topics.items() if _may_hold(name, it, kinds))
            if unused := listed((name for name in held if not name.startswith(outputs)), 4):
                self._warn(f"not checked: {unused}; if the node took obstacles from there, {fix}")


def _may_hold(name: str, topic: RecordedTopic, kinds: Collection[str]) -> bool:
    """Return whether a topic has messages of these kinds. An Image needs "depth" in its name."""
    is_picture = topic.type == _SENSOR_TYPES["depth"] and "depth" not in name
    return topic.type in kinds and topic.messages > 0 and not is_picture


def _bare(name: str) -> str:
    return name.lstrip("~/")
