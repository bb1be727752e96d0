"""How fast near pairs may close, as linear bounds on the joint velocities.

A pair may close only at a rate that would use up its room in one horizon (Faverjon and Tournassoud,
1987).
"""

from typing import NamedTuple

import numpy as np

from ..scene.distances import Distances
from ..values import Floats
from .floors import Pair
from .projection import TOLERANCE

_DEAD_BAND = 1e-5  # metres that a pair may sink before it is steered back
_RETURN_SHARE = 0.2  # of the speed that the command could give it, at which it is steered back
_SAME_GRADIENT = 2e-3  # metres per radian
_CURVATURE = 0.25  # metres per radian²; about as much as a distance bends
_STALE = 0.05  # radians from where a plane was measured
_ENDED = 5e-5  # metres by which a plane may pass below the measured distance


class Dampers(NamedTuple):
    """Demands `gradients @ velocity >= bounds`, a row for each of `names`."""

    names: list[Pair]
    gradients: Floats
    bounds: Floats

    @classmethod
    def of(
        cls, names: list[Pair], gradients: Floats, room: Floats, horizon: float, wanted: Floats
    ) -> "Dampers":
        """A pair that lacks room is steered back, but only as part of a motion that is wanted."""
        bounds = room / -horizon
        if names and room.min() < 0:
            most = _RETURN_SHARE * (np.abs(gradients) @ np.abs(wanted))
            back = np.maximum(bounds - _DEAD_BAND / horizon, 0)
            bounds = np.minimum(bounds, np.minimum(back, most))
        return cls(names, gradients, bounds)

    def __add__(self, other: "Dampers") -> "Dampers":  # type: ignore[override]
        if not other.names:
            return self
        gradients = np.concatenate([self.gradients, other.gradients])
        return Dampers(self.names + other.names, gradients, np.concatenate([self[2], other[2]]))

    def allow(self, velocity: Floats) -> bool:
        """Returns whether the velocity meets them all."""
        return not self.names or (self.gradients @ velocity - self.bounds).min() >= -TOLERANCE


class Plane(NamedTuple):
    """A pair's distance near one place in joint space."""

    pair: Pair
    place: Floats
    distance: float
    gradient: Floats


class Planes:
    """Remembers where a pair was nearest lately, so that it is held at several places at once.

    A distance has one pair of nearest points. A flat face rests on several, and so does a hand in a
    corner of one mesh or cloud. Held at one place at a time, they would rock from each to the next.
    """

    def __init__(self) -> None:
        self._kept: list[Plane] = []

    def remember(self, near: Distances, place: Floats, limiting: list[Pair]) -> None:
        """Keeps the planes of those pairs that limit this step."""
        self._kept += [
            Plane(pair, place, near.distances[row], near.gradients[row])
            for row, pair in enumerate(near.names)
            if pair in limiting
        ]

    def recall(self, near: Distances, place: Floats) -> Distances:
        """Returns `near`, which was measured at `place`, with a further row for each plane.

        A remembered plane rises with the way from where it was measured. So its points soon are the
        nearest again and renew it, unless its wall has ended.
        """
        rows, distances = list(range(len(near))), near.distances.tolist()
        gradients, kept = list(near.gradients), []
        for plane in reversed(self._kept):
            if plane.pair not in near.names:
                continue
            row, way = near.names.index(plane.pair), place - plane.place
            length = float(way @ way) ** 0.5
            distance = plane.distance + plane.gradient @ way + _CURVATURE * length**2
            newer = np.array([g for own, g in zip(rows, gradients, strict=True) if own == row])
            is_new = np.abs(newer - plane.gradient).max(axis=1).min() > _SAME_GRADIENT + length
            if is_new and length < _STALE and distance > distances[row] - _ENDED:
                kept.append(plane)
                rows.append(row)
                distances.append(distance)
                gradients.append(plane.gradient)
        self._kept = kept[::-1]
        if not kept:
            return near
        others = {key: value[rows] for key, value in vars(near).items() if key != "names"}
        others |= {"distances": np.array(distances), "gradients": np.array(gradients)}
        return Distances(names=[near.names[row] for row in rows], **others)
