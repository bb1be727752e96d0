"""A place and a rate on a path, and the braking along that path from there."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..values import Floats
from .path import Path

if TYPE_CHECKING:
    from .tracking import Tracking

_CORRECTING_TIME = 0.1  # seconds in which commands that are slightly off the path return to it
_LARGEST_SLIP = 6e-6  # radians; twice the way that a step's error in velocity takes to make up
_LONGEST_SHIFT = 0.05  # seconds of the path, over which it is taken for straight
_SLOW = 0.02  # rad/s; a path that goes slower is taken up at its full rate


class Profile(NamedTuple):
    """Places and rates over time. Between these, the rate changes evenly."""

    times: Floats
    places: Floats
    rates: Floats

    def at(self, times: Floats) -> tuple[Floats, Floats]:
        """Returns the places and rates at these times. It stays where it ends."""
        times = np.minimum(times, self.times[-1])
        rows = np.searchsorted(self.times, times, "right") - 1
        rates = np.interp(times, self.times, self.rates)
        return self.places[rows] + (self.rates[rows] + rates) / 2 * (
            times - self.times[rows]
        ), rates


@dataclass(frozen=True, eq=False)
class Course:
    """It never changes: each step gives a new one.

    Attributes:
        offset: By how much the path is off the commands, for a robot that takes velocities.
        stays: Where the fingers stay that have closed on something, and NaN for other joints.
        planned: The braking, if it has begun already.
    """

    path: Path
    place: float
    rate: float
    offset: Floats
    stays: Floats
    planned: Profile | None = field(default=None, repr=False)

    @cached_property
    def position(self) -> Floats:
        """The command at this place."""
        return self.commands(self.path.at(self.place))

    @cached_property
    def braking(self) -> Profile:
        """The quickest way to rest."""
        return self.planned or self._profile(0.0, math.inf)

    @property
    def stop(self) -> float:
        """The place at which braking ends."""
        return float(self.braking.places[-1])

    @property
    def is_over(self) -> bool:
        """Whether this is the path's end."""
        return self.place >= self.path.end

    def commands(self, points: Floats) -> Floats:
        """Returns what to command for points of the path."""
        return np.where(np.isnan(self.stays), points - self.offset, self.stays)

    def advanced(self, dt: float, rate: float, fastest: Floats) -> Course:
        """Returns the course after `dt` of heading for a rate, with no joint over its speed."""
        speeds = np.abs(self.path.at(self.place, 1)) / np.maximum(fastest, 1e-9)
        return self._after(self._profile(min(rate, 1 / max(speeds.max() - 1e-9, 1)), dt), dt)

    def braked(self, dt: float) -> Course:
        """Returns the course after `dt` of braking."""
        times, places, rates = self.braking
        return self._after(self.braking, dt, Profile(times - dt, places, rates))

    def coasted(self, seconds: float) -> Course:
        """Returns the course after keeping its rate for a moment."""
        return self._at(self.place + self.rate * seconds, self.rate) if seconds else self

    def matching(self, velocity: Floats) -> Course:
        """Returns the course at the rate that comes nearest to these joint velocities."""
        slope = self.path.at(self.place, 1)
        rate = (velocity @ slope + _SLOW**2) / (slope @ slope + _SLOW**2)
        return self._at(self.place, float(rate))

    def nearer_to(self, position: Floats) -> Course:
        """Returns the course a little way back or on, so that it is nearer to these commands."""
        slope = self.path.at(self.place, 1)
        shift = float((position - self.position) @ slope / (slope @ slope + _SLOW**2))
        place = self.place + min(max(shift, -_LONGEST_SHIFT), _LONGEST_SHIFT)
        return self._at(max(place, self.path.start), self.rate)

    def halted(self) -> Course:
        """Returns the course at rest, right here."""
        return self._at(self.place, 0.0)

    def step_to(self, later: Course, tracking: Tracking, dt: float) -> tuple[Floats, bool]:
        """Returns the velocity to command for this step, and whether it keeps to the path."""
        limits, wanted = self.path.limits, (later.position - self.position) / dt
        if later.rate:
            error = (self.position - tracking.position) * limits.is_movable
            wanted = wanted + error / max(_CORRECTING_TIME, dt)
        wanted = wanted / max((np.abs(wanted) / np.maximum(limits.velocity, 1e-9)).max(), 1)
        velocity = limits.accelerated(tracking.velocity, wanted, dt)
        return velocity, limits.braking_time((velocity - wanted) ** 2) <= _LARGEST_SLIP

    def braking_steps(self, dt: float) -> Floats:
        """Returns the velocities of the steps to rest, (steps, joints)."""
        count = math.ceil(max(self.braking.times[-1], 0) / dt)
        places, _ = self.braking.at(np.arange(count + 1) * dt)
        return np.diff(self.commands(self.path.at(places)), axis=0) / dt

    def _at(self, place: float, rate: float) -> Course:
        place = min(place, self.path.end)
        highest = math.sqrt(self.path.ceiling(self.path.cell_at(place), place))
        return replace(self, place=place, rate=min(max(rate, 0.0), highest), planned=None)

    def _after(self, profile: Profile, dt: float, planned: Profile | None = None) -> Course:
        (place,), (rate,) = profile.at(np.array([dt]))
        rate = 0.0 if place >= self.path.end else rate
        return Course(self.path, float(place), float(rate), self.offset, self.stays, planned)

    def _profile(self, wanted: float, seconds: float) -> Profile:
        """Heads for a rate as hard as the limits allow, for so long or until it stands."""
        path, time, place, rate = self.path, 0.0, self.place, self.rate
        rows, cell = [(time, place, rate)], path.cell_at(place)
        while time < seconds and place < path.end and (rate or wanted):
            square, edge = rate * rate, path.edges[cell + 1]
            fall, end = path.most_fall(cell, square), edge
            if wanted:
                rise = path.most_rise(cell, square)
                end = min(place + seconds * min(rate + rise * seconds / 4, 1) + 1e-12, edge)
                highest = min(square + rise * (end - place), wanted**2, path.ceiling(cell, end))
                square = max(highest, square - fall * (end - place))
            elif square <= fall * (edge - place):
                square, end = 0.0, place + square / fall
            else:
                square -= fall * (edge - place)
            time += 2 * (end - place) / (rate + math.sqrt(square))
            place, rate, cell = end, math.sqrt(square), cell + (end >= edge)
            rows.append((time, place, rate))
        return Profile(*np.array(rows).T)
