"""The model checks the sensor: how its returns lie on the robot and on the modelled solids."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..scene.snapshot import Snapshot
from ..values import Bools, Floats
from .rays import Rays

ROBOT = ""  # in place of a body's name, for all its links together

FEWEST_ON = 6  # sampled rays from which a body counts as seen
_FEWEST_THROUGH = 12
_BLIND_ZONE = 0.3  # metres; what is nearer makes a stereo camera give false matches
_STRAY = 0.1  # of its returns then
_FEWEST_MEASURED = 20
_DEPTH_ERROR = 0.03  # the share of its range by which any return may be off
_SPREADS = 9  # median deviations that a surface's filter covers; six standard ones
_OWN = 0.1  # metres; a return that is further from the robot is of something else
_TIGHTEST = 0.003  # metres
_MEMORY = 0.9  # the weight of the earlier frames in a figure


class Tally(NamedTuple):
    """How many rays meet a body, and how many of their returns lie on it or have passed it."""

    meeting: int
    on: int
    through: int
    flush: int  # those within the self filter of the very face that the ray meets
    stray: int  # the returns that may be false matches

    @property
    def fits(self) -> bool:
        """Whether the sensor sees the body where it is."""
        return self.on >= max(FEWEST_ON, self.through)

    @property
    def is_seen_through(self) -> bool:
        """Whether the sensor mostly sees what is behind the body."""
        return self.through >= max(self.stray, 2 * self.on)


def tallies(rays: Rays, scene: Snapshot, self_filter: float) -> dict[str, Tally]:
    """Return a tally for the robot and for each solid that the rays meet."""
    found = {}
    is_too_near = np.minimum(rays.robot["range"], rays.solid["range"]) < _BLIND_ZONE
    stray = max(_FEWEST_THROUGH, round(_STRAY * len(rays.ranges)) * bool(is_too_near.any()))
    for name, meetings, rows in _by_body(rays, scene):
        ranges = rays.ranges[rows]
        offsets = np.abs(_behind(ranges, meetings))
        is_close = offsets <= self_filter + _DEPTH_ERROR * ranges
        is_known = meetings["explains"] > 0
        is_beyond = ranges > meetings["range"] * (1 + _DEPTH_ERROR)
        # A link's mesh may be a box around the real thing. A solid's may be all the ground.
        on = is_close | is_known if name == ROBOT else is_close
        through = (meetings["passes"] > 0) & is_beyond & ~on & ~is_known & ~is_too_near[rows]
        flush = (offsets <= self_filter) & is_known
        found[name] = Tally(len(ranges), int(on.sum()), int(through.sum()), int(flush.sum()), stray)
    return found


@dataclass(frozen=True)
class Fit:
    """How well a sensor's returns have lately fitted the scene.

    Attributes:
        error: The median distance of the returns on the robot from its meshes, in metres. None
            until the robot has been in view.
        through: The share of the rays to the robot that passed through it.
        seen: The solids that it has seen where they are, and ROBOT if it has seen that.
        filters: For each solid, the metres within which a return is taken for it.
    """

    error: float | None = None
    through: float = 0.0
    seen: frozenset[str] = frozenset()
    filters: Mapping[str, float] = field(default_factory=dict)

    def after(
        self, rays: Rays, counts: Mapping[str, Tally], scene: Snapshot, self_filter: float
    ) -> Fit:
        """Return the fit after one more frame."""
        error, through = self.error, self.through
        filters = {name: metres for name, metres in self.filters.items() if name in scene}
        for name, meetings, rows in _by_body(rays, scene):
            behind = _behind(rays.ranges[rows], meetings)
            is_known, tally = meetings["explains"] > 0, counts[name]
            if name != ROBOT and (tally.fits or name in filters):
                needed = _filter(behind[is_known], meetings["side"][is_known], self_filter)
                filters[name] = max(needed, _blend(filters.get(name), needed))
            elif name == ROBOT and tally.on >= FEWEST_ON:
                offsets = np.abs(behind)
                share = tally.through / (tally.on + tally.through)
                through = _blend(None if error is None else through, share)
                error = _blend(
                    error, float(np.median(offsets[offsets <= max(_OWN, offsets.min())]))
                )
        seen = {name for name in self.seen if name == ROBOT or name in scene}
        seen.update(name for name, tally in counts.items() if tally.fits)
        return Fit(error, through, frozenset(seen), filters)


def _by_body(rays: Rays, scene: Snapshot) -> Iterator[tuple[str, NDArray[Any], Bools]]:
    if (rows := rays.robot["slot"] >= 0).any():
        yield ROBOT, rays.robot[rows], rows
    slots = rays.solid["slot"]
    for slot in np.unique(slots[slots >= 0]):
        rows = slots == slot
        yield scene.table.name(int(slot)), rays.solid[rows], rows


def _behind(ranges: Floats, meetings: NDArray[Any]) -> Floats:
    """Return how far each return lies behind the plane of the face that its ray meets."""
    return np.asarray((ranges - meetings["range"]) * meetings["cosine"])


def _filter(behind: Floats, sides: Floats, self_filter: float) -> float:
    """Medians leave out what lies on the surface. A calibration's error differs between sides."""
    if len(behind) < _FEWEST_MEASURED:
        return self_filter
    needed = _TIGHTEST
    for side in np.unique(sides):
        own = behind[sides == side]
        middle = float(np.median(own))
        needed = max(needed, abs(middle) + _SPREADS * float(np.median(np.abs(own - middle))))
    return min(needed, self_filter)


def _blend(old: float | None, new: float) -> float:
    return new if old is None else _MEMORY * old + (1 - _MEMORY) * new
