"""The node's parameters: their names, defaults and meanings, and the checks on their values."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from .. import values
from ..errors import VertexRayError, about, suggest
from ..scene.options import Options
from ..scene.pair_rules import Rule
from .bodies import BodySettings, parse_bodies, split_key

_ROS_OWN = ("use_sim_time", "start_type_description_service", "qos_overrides")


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
    self_collision: bool = _parameter(Options.self_collision, "Check links against links.")
    swept: bool = _parameter(False, "Also check each body's way since the last tick.")
    robot_description: str = _parameter(
        "", "URDF text or file. Empty, and no links given: the latched topic of that name."
    )
    robot_description_semantic: str = _parameter("", "SRDF text or file.")
    use_visuals: bool = _parameter(
        False, "Check the visuals of links that have no collision geometry.", live=False
    )
    frame_prefix: str = _parameter("", "Put before link names to get their frames.", live=False)
    package_paths: tuple[str, ...] = _parameter(
        (), "Folders that are, or hold, packages outside the ament index.", live=False
    )
    ignore_pairs: tuple[str, ...] = _parameter(
        (), "Pairs not to check, each two names or globs with a space between."
    )
    tf_timeout: float = _parameter(
        0.5, "Seconds after which a moving frame is stale.", (0.001, 3600)
    )
    clearance_limit: float = _parameter(
        0.1, "Distances beyond it, in metres, are reported as this value.", (0, 1000)
    )
    marker_rate: float = _parameter(10.0, "Markers and hit clouds per second, at most.", (0.1, 100))
    marker_triangles: int = _parameter(20000, "Triangles drawn, at most.", (100, 1e6))
    marker_rays: int = _parameter(1500, "Rays drawn, at most; likewise hits.", (1, 1e6))
    bodies: tuple[BodySettings, ...] = ()

    @property
    def options(self) -> Options:
        """The part that the library takes."""
        names = [option.name for option in fields(Options) if option.name != "self_padding"]
        return Options(**{name: getattr(self, name) for name in names})

    @property
    def rules(self) -> list[Rule]:
        """`ignore_pairs`, parsed."""
        pairs = [entry.replace(",", " ").split() for entry in self.ignore_pairs]
        for entry, names in zip(self.ignore_pairs, pairs, strict=True):
            if len(names) != 2:
                raise VertexRayError(
                    f"ignore_pairs: '{entry}' must be two names or globs, such as 'base_link table'"
                )
        return [Rule(first, second, False) for first, second in pairs]

    @property
    def awaits_description(self) -> bool:
        """Whether the robot comes from the `robot_description` topic."""
        has_links = any(body.is_link and body.shape for body in self.bodies)
        return not self.robot_description.strip() and not has_links


PARAMETERS = {spec.name: spec for spec in fields(Settings) if spec.metadata}


def is_ros_own(name: str) -> bool:
    """Whether rclpy itself handles this parameter."""
    return name.partition(".")[0] in _ROS_OWN


def parse(given: Mapping[str, object]) -> Settings:
    """Settings from parameters by their dotted names. None stands for YAML's empty list."""
    plain, of_bodies = {}, {}
    for name, value in given.items():
        if name in PARAMETERS:
            plain[name] = _convert(name, value)
        elif split_key(name):
            of_bodies[name] = value
        elif not is_ros_own(name):
            head, dot, rest = name.partition(".")
            known = [*PARAMETERS, _ROS_OWN[0]]
            known += [
                f"{group}.{rest if dot else '<name>.mesh'}" for group in ("links", "obstacles")
            ]
            with about(f"unknown parameter '{name}'"):
                if head in ("links", "obstacles"):
                    raise VertexRayError(f"give each body a name, as in {head}.table.box")
                raise VertexRayError(suggest(name, known))
    settings = Settings(**plain, bodies=parse_bodies(of_bodies))
    settings.options, settings.rules  # noqa: B018 (both check their values)
    return settings


def _convert(name: str, value: object) -> Any:
    spec = PARAMETERS[name]
    if isinstance(spec.default, bool):
        return values.flag(value, name)
    if isinstance(spec.default, int | float):
        return type(spec.default)(values.number(value, name, *spec.metadata["span"]))
    if isinstance(spec.default, str):
        if not isinstance(value, str):
            raise VertexRayError(f"{name} must be text; got {value!r}")
        return value
    items = [value] if isinstance(value, str) else [] if value is None else value
    if not isinstance(items, list | tuple) or not all(isinstance(item, str) for item in items):
        raise VertexRayError(f"{name} must be a list of strings; got {value!r}")
    return tuple(item for item in items if item.strip())
