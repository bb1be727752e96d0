"""Tells a sensor that is covered or dead from one that has been moved too near to something."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace

import numpy as np

from ..errors import VertexRayError
from ..geometry.cloud import Cloud, Points
from ..geometry.poses import IDENTITY, apply
from ..scene.pair import check_pair
from ..scene.snapshot import Snapshot
from ..values import Floats
from .options import SensorOptions
from .rays import Rays, lengths, returns_among

_MOST_TOO_CLOSE = 0.25  # of an image
_EXPLAINED = 0.75  # of the blank rays
_LONGEST_BLIND_ZONE = 0.35  # metres, unless `range` gives a longer one
_RAYS, _STEPS = 100, 40
_STILL = 1e-4  # metres, and radians


def _optical_axis() -> Floats:
    v, u = np.mgrid[-2:3, -2:3].reshape(2, -1) / 6
    return np.column_stack([u, v, np.ones(len(u))])


def blank_share(
    points: Points, sample: Floats, nearest: float, min_valid: float
) -> tuple[float, str]:
    """Return the share of a frame that shows nothing and what is wrong, if it is blind."""
    count = len(returns_among(sample, nearest))
    total = len(sample)
    if not count or count < min_valid * total:  # a covered camera keeps a few stray pixels
        count, total = len(returns_among(points, nearest)), points.size // 3
    if not count:
        return 1.0, "it has no valid return; check the sensor, and its range"
    if count < min_valid * total:
        fix = "uncover the sensor, or lower min_valid"
        return 1.0, f"only {count} of its {total} rays have a valid return; {fix}"
    too_close = float(np.mean(sample[:, 2] == -np.inf))  # by REP 118
    if too_close > _MOST_TOO_CLOSE:
        return too_close, "much of the image is too close to measure; clear the view"
    return 0.0, ""


@dataclass(frozen=True)
class BlindZone:
    """What a sensor has shown of its view and of its minimum range.

    Attributes:
        rays: Some of the rays of its fullest frame, (n, 3), each 1 m deep.
        count: The sampled returns of that frame.
        depth: The least depth at which it has had a tenth of a frame's returns.
        pose: World from sensor at its last frame that was not blank.
    """

    rays: Floats = field(default_factory=_optical_axis)
    count: int = 0
    depth: float = math.inf
    pose: Floats | None = None

    def after(self, returns: Floats, pose: Floats) -> BlindZone:
        """Return what is known after a frame that is not blank."""
        if len(returns) < _RAYS:
            return replace(self, pose=pose)
        some = returns[:: len(returns) // _RAYS]
        is_camera = bool((some[:, 2] > 0).all())
        depths = some[:, 2] if is_camera else lengths(some)
        depth = min(self.depth, float(np.sort(depths)[len(depths) // 10]))
        if len(returns) < self.count:
            return BlindZone(self.rays, self.count, depth, pose)
        return BlindZone(some / depths[:, None], len(returns), depth, pose)

    def check(
        self,
        blank: tuple[float, str],
        pose: Floats,
        scene: Snapshot,
        remembered: Cloud,
        options: SensorOptions,
    ) -> None:
        """Raise VertexRayError unless known obstacles are too near in the blank share of the view.

        A sensor that stands still has been covered, whatever it has seen on the way to its lens.
        """
        has_moved = self.pose is not None and np.abs(pose - self.pose).max() > _STILL
        depth = options.range[0]
        if has_moved:
            depth = max(depth, min(self.depth, _LONGEST_BLIND_ZONE))
        if depth:
            depths = np.linspace(0, depth, _STEPS + 1)[1:]
            places = (self.rays[:, None] * depths[:, None]).reshape(-1, 3)
            is_known = Rays.traced(places, pose, scene, options).solid["explains"] > 0
            if has_moved:
                probes = Cloud(apply(pose, places), options.self_filter)
                is_known[check_pair(remembered, IDENTITY, probes, IDENTITY).hits.faces] = True
            if is_known.reshape(-1, _STEPS).any(axis=1).mean() >= _EXPLAINED * blank[0]:
                return
        raise VertexRayError(blank[1])
