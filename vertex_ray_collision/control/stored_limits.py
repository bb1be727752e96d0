"""Reads the joints' limits from MoveIt's joint_limits.yaml."""

import os
from collections.abc import Mapping
from typing import NamedTuple

from .. import values
from ..errors import VertexRayError, about
from ..geometry import files, resources


class StoredLimits(NamedTuple):
    """The limits that a file gives, by joint."""

    velocity: dict[str, float]
    acceleration: dict[str, float]


def read_limits(
    file: str | os.PathLike[str], package_paths: resources.PackagePaths = ()
) -> StoredLimits:
    """Reads MoveIt's joint_limits.yaml. Its scaling factors are for planners, and do not count."""
    path = resources.resolve(file, package_paths)
    with about(str(path)):
        document = files.read_yaml(path)
        joints = document.get("joint_limits") if isinstance(document, dict) else None
        if not isinstance(joints, dict) or not all(isinstance(it, dict) for it in joints.values()):
            raise VertexRayError("expected `joint_limits:` and the joints under it, as MoveIt has")
        return StoredLimits(_stored(joints, "velocity"), _stored(joints, "acceleration"))


def _stored(joints: Mapping[str, Mapping[str, object]], kind: str) -> dict[str, float]:
    found = {}
    for joint, keys in joints.items():
        if keys.get(f"has_{kind}_limits") in ("true", "True", "TRUE", "yes", "on"):
            name, text = f"max_{kind} of '{joint}'", keys.get(f"max_{kind}")
            try:
                found[joint] = values.number(float(text), name, 1e-6, 1e9)  # type: ignore[arg-type]
            except (TypeError, ValueError):
                raise VertexRayError(f"{name} must be a number") from None
    return found
