"""The node's parameters: their names, defaults and meanings, and the checks on their values."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

from .. import values
from ..control.options import GuardOptions
from ..errors import VertexRayError, suggest
from ..geometry.sources import rviz_turns_gltf
from ..scene.options import Options
from ..scene.pair_rules import PadRule, PairRule, Rule, is_glob, matches
from .bodies import BodySettings, parse_bodies, split_key
from .guard import parse_guard
from .robots import RobotSettings, parse_robots, xacro_words
from .sensors import SensorSettings, parse_sensors

_ROS_OWN = ("use_sim_time", "start_type_description_service", "qos_overrides")
_EXAMPLE_KEYS = {
    "links": "<name>.mesh",
    "obstacles": "<name>.mesh",
    "sensors": "<name>.topic",
    "guard": "joints",
}


def _parameter(
    default: Any, meaning: str, span: tuple[float, float] | None = None, live: bool = True
) -> Any:
    return field(default=default, metadata={"meaning": meaning, "span": span, "live": live})


@dataclass(frozen=True)
class Settings:
    """One field per parameter, and the bodies from `links.*` and `obstacles.*`."""

    rate: float = _parameter(30.0, "Checks per second.", (0.1, 1000))
    fixed_frame: str = _parameter(
        "", "Frame of the results. Empty: the URDF's root, else world.", live=False
    )
    method: str = _parameter(Options.method, "complete, inward or outward.")
    center: str = _parameter(Options.center, "A body's centre: mean or origin.")
    sample_rate: float = _parameter(Options.sample_rate, "Share of vertices with a ray.", (1e-6, 1))
    tolerance: float = _parameter(Options.tolerance, "Metres added to each ray.", (0, 100))
    both_ways: bool = _parameter(Options.both_ways, "Cast rays from both bodies of a pair.")
    padding: float = _parameter(Options.padding, "Pairs this close, in metres, collide.", (0, 100))
    self_padding: float | None = _parameter(
        None, "The padding between two links. Not set: as `padding`.", (0, 100)
    )
    self_collision: bool = _parameter(Options.self_collision, "Check links against links.")
    swept: str = _parameter(
        "auto", "Whether the way since the last tick is checked too. true includes jumps."
    )
    robot_description: str = _parameter(
        "", "URDF text or file. Empty: the latched topic of that name."
    )
    use_robot_description: str = _parameter(
        "auto",
        "Whether links add to a robot on that topic. true waits for it; false ignores it.",
        live=False,
    )
    robot_description_semantic: str = _parameter("", "SRDF text or file.")
    xacro_args: tuple[str, ...] = _parameter(
        (), "Arguments for a URDF and SRDF that are xacro files, each as name:=value."
    )
    y_up: str = _parameter(
        "auto",
        "Whether glTF meshes in the URDF and in markers are turned to Z-up. auto: as in RViz.",
        live=False,
    )
    use_visuals: str = _parameter(
        "auto",
        "Check the visuals of links that have no collision geometry. auto: against obstacles only.",
        live=False,
    )
    frame_prefix: str = _parameter("", "Put before link names to get their frames.", live=False)
    robots: tuple[str, ...] = _parameter(
        (), "The namespaces of several robots, which are checked together.", live=False
    )
    package_paths: tuple[str, ...] = _parameter(
        (), "Folders that are, or hold, packages outside the ament index.", live=False
    )
    ignore_pairs: tuple[str, ...] = _parameter(
        (), "Pairs not to check, each two names or globs with a space between."
    )
    pair_padding: tuple[str, ...] = _parameter(
        (), "Two names or globs and their whole padding. Below 0, it allows contact that deep."
    )
    planning_scene: str = _parameter(
        "none",
        "follow copies move_group's scene; own takes MoveIt's scene topics without one.",
        live=False,
    )
    planning_scene_timeout: float = _parameter(
        3.0, "Seconds without an answer after which move_group counts as gone.", (0.5, 3600)
    )
    tf_timeout: float = _parameter(
        0.5, "Seconds after which a moving frame is stale.", (0.001, 3600)
    )
    obstacle_timeout: float = _parameter(
        0.0, "Seconds within which ~/obstacles must have a message. 0: it need not.", (0, 3600)
    )
    clearance_limit: float = _parameter(
        0.1, "Distances beyond it, in metres, are reported as this value.", (0, 1000)
    )
    marker_rate: float = _parameter(10.0, "Markers and hit clouds per second, at most.", (0.1, 100))
    marker_triangles: int = _parameter(6000, "Triangles drawn, at most.", (100, 1e6))
    marker_rays: int = _parameter(500, "Rays drawn, at most; likewise hits.", (1, 1e6))
    of_robots: tuple[RobotSettings, ...] = ()
    bodies: tuple[BodySettings, ...] = ()
    sensors: tuple[SensorSettings, ...] = ()
    guards: tuple[GuardOptions, ...] = ()
    use_sim_time: bool = False

    @cached_property
    def options(self) -> Options:
        """The part that the library takes."""
        return Options(**{option.name: getattr(self, option.name) for option in fields(Options)})

    @cached_property
    def rules(self) -> list[PairRule]:
        """The rules that `ignore_pairs` and `pair_padding` give."""
        return [*map(_ignore_rule, self.ignore_pairs), *map(_pad_rule, self.pair_padding)]

    @cached_property
    def padded_names(self) -> list[str]:
        """The names that `pair_padding` gives a padding above 0, and that must be in the scene.

        A misspelt one would leave its pair with less padding than was meant. Markers and a
        planning scene's objects may come at any time, so names that they can have are left out.
        """
        if self.planning_scene != "none":
            return []
        wider = (rule for rule in self.rules if isinstance(rule, PadRule) and rule.padding > 0)
        names = (name for rule in wider for name in rule[:2] if not is_glob(name))
        return [name for name in names if "/" not in name or self._is_under_a_robot(name)]

    def _is_under_a_robot(self, name: str) -> bool:
        """Return whether a name starts with a robot's. One that ends in an id is a marker's."""
        under = tuple(f"{robot.name}/" for robot in self.of_robots)
        return name.startswith(under) and not name.rpartition("/")[2].lstrip("-").isdigit()

    @cached_property
    def each_robot(self) -> dict[str, RobotSettings]:
        """The settings of each of `robots` by its name, or else of the only robot, named ""."""
        files = self.robot_description, self.robot_description_semantic
        urdf, srdf = (text if text.strip() else "" for text in files)
        shared = RobotSettings("", urdf, srdf, self.xacro_args, self.frame_prefix)
        return {it.name: it.completed(shared) for it in self.of_robots} or {"": shared}

    @property
    def sweeps(self) -> bool:
        """`swept`, with auto leaving the classic methods to their rays."""
        return self.swept == "true" or (self.swept == "auto" and self.method == "complete")

    @property
    def turns_gltf(self) -> bool:
        """`y_up`, with auto decided by the ROS distribution."""
        return rviz_turns_gltf() if self.y_up == "auto" else self.y_up == "true"

    @property
    def reads_description_topic(self) -> bool:
        """Whether a robot may come from a `robot_description` topic."""
        return any(map(self.reads_description_of, self.each_robot))

    def reads_description_of(self, name: str) -> bool:
        """Return whether one of `each_robot` may come from its `robot_description` topic."""
        return not self.each_robot[name].robot_description and self.use_robot_description != "false"

    @property
    def has_links(self) -> bool:
        """Whether `links.*` give the robot some geometry."""
        return any(body.is_link and body.shape for body in self.bodies)

    def unmatched_names(self, bodies: Collection[str]) -> dict[str, set[str]]:
        """Return the names and globs in the rules that match none of these bodies, by parameter."""
        unmatched: dict[str, set[str]] = {"ignore_pairs": set(), "pair_padding": set()}
        for rule in self.rules:
            parameter = "pair_padding" if isinstance(rule, PadRule) else "ignore_pairs"
            unmatched[parameter].update(name for name in rule[:2] if not matches(name, bodies))
        return unmatched


PARAMETERS = {spec.name: spec for spec in fields(Settings) if spec.metadata}


def is_ros_own(name: str) -> bool:
    """Whether rclpy itself handles this parameter."""
    return name.partition(".")[0] in _ROS_OWN


def parse(given: Mapping[str, object]) -> Settings:
    """Settings from parameters by their dotted names. None stands for YAML's empty list."""
    plain, of_bodies, of_sensors, of_guard, of_robots = {}, {}, {}, {}, {}
    for name, value in given.items():
        if name in PARAMETERS:
            plain[name] = _convert(name, value)
        elif name == "use_sim_time":
            plain[name] = values.flag(value, name)
        elif name.startswith("robots."):
            of_robots[name] = value
        elif split_key(name):
            of_bodies[name] = value
        elif name.partition(".")[0] == "sensors":
            of_sensors[name] = value
        elif name.startswith("guard."):
            of_guard[name] = value
        elif not is_ros_own(name):
            raise VertexRayError(f"unknown parameter '{name}': {_fix(name)}")
    bodies = parse_bodies(of_bodies)
    sensors = parse_sensors(of_sensors, (body.name for body in bodies))
    guards = parse_guard(of_guard, plain.get("package_paths", ()))
    robots = tuple(parse_robots(plain.get("robots", ()), of_robots))
    settings = Settings(**plain, of_robots=robots, bodies=bodies, sensors=sensors, guards=guards)
    settings.options, settings.rules  # noqa: B018 (both check their values)
    if robots:
        _check_beside_robots(settings)
    return settings


def _fix(unknown: str) -> str:
    """Return what to do about an unknown parameter."""
    head, dot, rest = unknown.partition(".")
    if head in ("links", "obstacles"):
        return f"give each body a name, as in {head}.table.box"
    grouped = [f"{group}.{rest if dot else key}" for group, key in _EXAMPLE_KEYS.items()]
    return suggest(unknown, [*PARAMETERS, "use_sim_time", *grouped])


def _check_beside_robots(settings: Settings) -> None:
    if settings.planning_scene != "none":
        raise VertexRayError(
            "planning_scene cannot be used with robots, since MoveIt's scene is of one URDF; "
            "give that URDF, with all the arms, in place of robots"
        )
    if settings.frame_prefix:
        raise VertexRayError("with robots, set robots.<name>.frame_prefix in place of frame_prefix")


def _ignore_rule(entry: str) -> Rule:
    words = entry.replace(",", " ").split()
    if len(words) != 2:
        raise VertexRayError(
            f"ignore_pairs: '{entry}' must be two names or globs, such as 'base_link table'"
        )
    return Rule(words[0], words[1], False)


def _pad_rule(entry: str) -> PadRule:
    try:
        first, second, metres = entry.split()
        padding = float(metres)
    except ValueError:
        raise VertexRayError(
            f"pair_padding: '{entry}' must be two names or globs and a number of metres, such as "
            "'finger* part -0.002'"
        ) from None
    return PadRule(first, second, values.number(padding, f"pair_padding: '{entry}'", -100, 100))


def _convert(name: str, value: object) -> Any:
    spec = PARAMETERS[name]
    if name in ("use_robot_description", "y_up", "use_visuals", "swept"):
        word = str(value).lower() if isinstance(value, bool | str) else value
        return values.choice(word, name, ("auto", "true", "false"))
    if name == "planning_scene":
        return values.choice(value, name, ("none", "follow", "own"))
    if name == "xacro_args":
        return xacro_words(value, name)
    if spec.default is None:
        return None if value is None else values.number(value, name, *spec.metadata["span"])
    if isinstance(spec.default, bool):
        return values.flag(value, name)
    if isinstance(spec.default, int | float):
        return type(spec.default)(values.number(value, name, *spec.metadata["span"]))
    if isinstance(spec.default, str):
        return values.text(value, name)
    return values.texts(value, name)
