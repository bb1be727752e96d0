"""The parameters `links.<name>.*` and `obstacles.<name>.*`."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import limits, values
from ..errors import VertexRayError, about, listed, suggest
from ..geometry import poses, resources
from ..geometry.sources import GeometrySource, MeshFile, Primitive
from ..values import Floats

KEYS = {
    "mesh": "A mesh, or a PCD or PLY cloud: a path, a file:// or a package:// address.",
    "box": "Full extents [x, y, z].",
    "sphere": "Radius.",
    "cylinder": "[radius, length], along z.",
    "capsule": "[radius, length], along z.",
    "frame": "The TF frame that it follows. Default: its name.",
    "xyz": "Its position in that frame.",
    "rpy": "Its roll, pitch and yaw in that frame, in radians.",
    "scale": "One factor or three.",
    "solid": "Force it to be a solid, or a surface. Default: a solid if closed.",
    "y_up": "False leaves a glTF file unturned.",
    "carried": "For an obstacle: it is held by the link that is its frame.",
    "touch_links": "For a carried obstacle: further links that it is not checked against.",
    "padding": "Metres added to the padding of its pairs.",
    "max_speed": "For an obstacle, in m/s. The guard allows for it, and on a stale frame it grows.",
    "color": "[r, g, b] from 0 to 1, shown while it is clear.",
}
_SHAPES = {"box": 3, "sphere": 1, "cylinder": 2, "capsule": 2}
_ADJUSTMENTS = {"padding", "color"}  # all that a link of the URDF takes without a shape of its own


@dataclass(frozen=True, eq=False)
class BodySettings:
    """One body. A link without a `shape` adjusts the URDF's link of that name."""

    name: str
    is_link: bool
    shape: Primitive | str | None  # text names a mesh file
    frame: str | None
    frame_from_body: Floats
    scale: tuple[float, ...]
    solid: bool | None
    y_up: bool
    carried: bool
    padding: float
    color: tuple[float, ...] | None
    max_speed: float | None
    touch_links: tuple[str, ...]

    @property
    def label(self) -> str:
        """The common start of its parameters' names."""
        return f"{'links' if self.is_link else 'obstacles'}.{self.name}"

    def source(self, package_paths: tuple[str, ...]) -> GeometrySource | None:
        """Its geometry, with the mesh file found."""
        if not isinstance(self.shape, str):
            return self.shape
        path = resources.resolve(self.shape, package_paths)
        return MeshFile(self.shape, path, self.scale, self.solid, self.y_up)


def split_key(parameter: str) -> tuple[str, str, str] | None:
    """Group, body name and key, if this is a body's parameter. The name may hold dots."""
    group, _, rest = parameter.partition(".")
    name, _, key = rest.rpartition(".")
    return (group, name, key) if group in ("links", "obstacles") and name else None


def check_count(group: str, count: int) -> None:
    """Raise if the links, or the obstacles, are too many for a scene."""
    if count > limits.BODIES:
        raise VertexRayError(f"the {group} are over the limit of {limits.BODIES:,}; merge some")


def parse_bodies(given: Mapping[str, object]) -> tuple[BodySettings, ...]:
    """Return the bodies that the parameters give: links and then obstacles, each by name."""
    grouped: dict[tuple[str, str], dict[str, Any]] = {}
    for parameter, value in given.items():
        if parts := split_key(parameter):
            group, name, key = parts
            if key not in KEYS:
                raise VertexRayError(f"unknown parameter '{parameter}'; {suggest(key, KEYS)}")
            grouped.setdefault((group, name), {})[key] = value
    for group, count in Counter(group for group, _ in grouped).items():
        check_count(group, count)
    bodies = []
    for (group, name), keys in sorted(grouped.items()):
        with about(f"{group}.{name}"):
            if group == "obstacles" and ("links", name) in grouped:
                raise VertexRayError("a link has the same name; rename one")
            bodies.append(_parse_body(name, group == "links", keys))
    return tuple(bodies)


def _parse_body(name: str, is_link: bool, keys: dict[str, Any]) -> BodySettings:
    scale = tuple(values.scale(keys.get("scale", 1.0)).tolist())
    solid = values.flag(keys["solid"], "solid") if "solid" in keys else None
    kinds = [kind for kind in ("mesh", *_SHAPES) if kind in keys]
    if len(kinds) != 1 and not (is_link and keys.keys() <= _ADJUSTMENTS):
        raise VertexRayError(
            f"give exactly one of mesh, {listed(_SHAPES)}; got {listed(kinds) or 'none'}"
        )
    for key in ("mesh", "frame"):
        if key in keys and not (isinstance(keys[key], str) and keys[key].strip()):
            raise VertexRayError(f"{key} must be text that is not empty; got {keys[key]!r}")
    shape = keys.get("mesh")
    if kinds and kinds[0] in _SHAPES:
        shape = Primitive(kinds[0], _size(kinds[0], keys[kinds[0]]), scale, solid)
    carried = values.flag(keys.get("carried", False), "carried")
    if carried and is_link:
        raise VertexRayError("only an obstacle can be carried; remove `carried`")
    if "max_speed" in keys and (carried or is_link):
        raise VertexRayError("only an obstacle that is not carried has a max_speed; remove it")
    if "touch_links" in keys and not carried:
        raise VertexRayError("only a carried obstacle has touch_links; set `carried`")
    xyz, rpy = (values.floats(keys.get(key, (0, 0, 0)), key, (3,)) for key in ("xyz", "rpy"))
    color = max_speed = None
    if "color" in keys:
        parts = values.floats(keys["color"], "color", (3,)).tolist()
        color = tuple(values.number(part, "color", 0, 1) for part in parts)
    if "max_speed" in keys:
        max_speed = values.number(keys["max_speed"], "max_speed", 0, limits.SPEED)
    return BodySettings(
        name,
        is_link,
        shape,
        keys["frame"].removeprefix("/") if "frame" in keys else None,
        poses.rigid(poses.from_rpy(xyz, rpy), "xyz"),
        scale,
        solid,
        values.flag(keys.get("y_up", True), "y_up"),
        carried,
        values.number(keys.get("padding", 0.0), "padding", 0, limits.MESH_SIZE),
        color,
        max_speed,
        values.texts(keys.get("touch_links"), "touch_links"),
    )


def _size(kind: str, value: Any) -> tuple[float, ...]:
    if kind == "box":
        size = values.triple(value, kind)
    else:
        size = values.floats([value] if np.isscalar(value) else value, kind, (_SHAPES[kind],))
    return tuple(values.positive(number, kind) for number in size.tolist())
