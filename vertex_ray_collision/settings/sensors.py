"""The parameters `sensors.<name>.*`."""

import posixpath
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from typing import Any

from .. import values
from ..errors import VertexRayError, about, suggest
from ..sensing.options import SensorOptions

SENSOR_KEYS = {
    "topic": "The topic that its frames come on.",
    "type": "cloud (PointCloud2), depth (Image) or scan (LaserScan).",
    "camera_info": "For depth: the CameraInfo topic.",
    "voxel": "Edge of the cells that points are thinned to, in metres.",
    "self_filter": "Points this near the robot or a modelled obstacle, in metres, are left out.",
    "padding": "Metres added to the padding of its pairs.",
    "memory": "Seconds for which a point is kept after it was last seen, also within reach.",
    "min_points": "Points of one frame that a cell needs to count as occupied.",
    "range": "The farthest distance at which points count, or [nearest, farthest].",
    "shadow": "Metres behind its points that the guard keeps out of, unless they are seen free.",
    "touch_links": "The links that may come up to its points, and grasp them.",
    "touch_speed": "How fast the guard lets those links close in, in m/s.",
    "max_speed": "How fast what it sees may come at the robot, in m/s. The guard allows for it.",
    "timeout": "Seconds after its stamp at which a frame is stale.",
    "time_offset": "Seconds that are added to its stamps; negative if they are late.",
    "depth_scale": "Metres in one unit of its data.",
    "sensor_frame": "For a cloud that is in another frame: the frame that its rays start in.",
    "inf_is_valid": "Whether a range of plus infinity shows that all within `range` is free.",
    "min_valid": "The least share of a frame's rays that must have a return.",
    "must_change": "Whether a frame with just the same data as the last counts as frozen.",
}
TYPES = ("cloud", "depth", "scan")
CAMERA_INFO = "camera_info"
CLEAR_TOPIC = "~/sensors/clear"
_LONGEST_TRUSTED_RANGE = 90.0
_TOKEN = r"[A-Za-z_][A-Za-z0-9_]*"
_TOPIC = re.compile(rf"(~?/)?{_TOKEN}(/{_TOKEN})*")


@dataclass(frozen=True)
class SensorSettings:
    """One sensor. `camera_info` is empty unless its type is depth."""

    name: str
    topic: str
    type: str
    camera_info: str
    options: SensorOptions
    timeout: float
    time_offset: float
    must_change: bool
    sensor_frame: str
    inf_is_valid: bool
    min_valid: float

    @property
    def label(self) -> str:
        """The common start of its parameters' names."""
        return f"sensors.{self.name}"


def parse_sensors(given: Mapping[str, object], taken: Iterable[str]) -> tuple[SensorSettings, ...]:
    """Return the sensors by name, from their parameters. `taken` are the other bodies' names."""
    grouped: dict[str, dict[str, Any]] = {}
    for parameter, value in given.items():
        name, _, key = parameter.partition(".")[2].rpartition(".")
        with about(f"unknown parameter '{parameter}'"):
            if not name:
                raise VertexRayError("give each sensor a name, as in sensors.camera.topic")
            if key not in SENSOR_KEYS:
                raise VertexRayError(suggest(key, SENSOR_KEYS))
        grouped.setdefault(name, {})[key] = value
    sensors, bodies = [], set(taken)
    for name, keys in sorted(grouped.items()):
        with about(f"sensors.{name}"):
            if name in bodies:
                raise VertexRayError("a link or an obstacle has the same name; rename one")
            sensors.append(_parse_sensor(name, keys))
    topic_types(sensors)  # raises if a topic has two types
    return tuple(sensors)


def topic_types(sensors: Iterable[SensorSettings]) -> dict[str, str]:
    """Return what each topic carries: CAMERA_INFO, whose topics come first, or one of TYPES."""
    uses = [(sensor.camera_info, CAMERA_INFO) for sensor in sensors if sensor.camera_info]
    uses += [(sensor.topic, sensor.type) for sensor in sensors]
    types: dict[str, str] = {}
    for topic, kind in uses:
        if types.setdefault(topic, kind) != kind:
            raise VertexRayError(f"sensors: {topic} is given as both {types[topic]} and {kind}")
    return types


def _parse_sensor(name: str, keys: dict[str, Any]) -> SensorSettings:
    if not re.fullmatch(_TOKEN, name):
        raise VertexRayError("its name becomes part of a topic; use only letters, digits and _")
    topic = _topic(keys.get("topic"), "topic")
    kind = values.choice(keys.get("type", "cloud"), "type", TYPES)
    camera_info = ""
    if kind == "depth":
        beside = posixpath.join(posixpath.dirname(topic), CAMERA_INFO)
        camera_info = _topic(keys.get(CAMERA_INFO, beside), CAMERA_INFO)
    elif CAMERA_INFO in keys:
        raise VertexRayError("only a depth image has a camera_info; set type to depth")
    options = {spec.name: keys[spec.name] for spec in fields(SensorOptions) if spec.name in keys}
    checked = SensorOptions.checked(**options)
    if not isinstance(frame := keys.get("sensor_frame", ""), str):
        raise VertexRayError(f"sensor_frame must name a TF frame; got {frame!r}")
    inf_is_valid = values.flag(keys.get("inf_is_valid", False), "inf_is_valid")
    if inf_is_valid and checked.range[1] > _LONGEST_TRUSTED_RANGE:
        raise VertexRayError("inf_is_valid needs a range, of at most 90 m, that the sensor covers")
    return SensorSettings(
        name,
        topic,
        kind,
        camera_info,
        checked,
        values.number(keys.get("timeout", 0.5), "timeout", 0.001, 3600),
        values.number(keys.get("time_offset", 0.0), "time_offset", -3600, 3600),
        values.flag(keys.get("must_change", False), "must_change"),
        frame.removeprefix("/"),
        inf_is_valid,
        values.number(keys.get("min_valid", 0.001), "min_valid", 0, 1),
    )


def _topic(value: object, key: str) -> str:
    if not isinstance(value, str) or not _TOPIC.fullmatch(value):
        raise VertexRayError(f"{key} must name a topic, such as /camera/points; got {value!r}")
    return value
