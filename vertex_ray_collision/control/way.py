"""Where the lagging joints will be, and when, if the guard takes one step and then brakes."""

import math
from typing import NamedTuple

import numpy as np

from ..values import Floats
from .course import Course
from .tracking import Tracking

_SAMPLE_TIME, _MOST_SAMPLES = 0.025, 24  # of the commands on a path


class Way(NamedTuple):
    """Seconds from now, (n,), and the joints then, (n, joints). The last place is that of rest."""

    times: Floats
    places: Floats


def way_of(
    tracking: Tracking, velocity: Floats, course: Course | None, dt: float, overrun: float
) -> Way:
    """Returns the way for a step that ends at `course`, or else brakes on a straight line."""
    if course:
        start = max(course.place - course.rate * dt, course.path.start)
        return on_path(tracking, start, course, dt, overrun)
    return Way(*tracking.predict_braking(velocity, dt + overrun))


def on_path(tracking: Tracking, start: float, later: Course, dt: float, overrun: float) -> Way:
    """Returns the way for a step from the place `start` to `later`. It has an odd length."""
    braking, begin = later.coasted(overrun).braking, dt + overrun
    duration = begin + max(braking.times[-1], 0)
    count = min(2 * math.ceil(duration / _SAMPLE_TIME / 2), _MOST_SAMPLES)
    times = np.linspace(0, duration, count + 1)
    before = np.interp(times, [0, begin], [start, braking.places[0]])
    places = np.where(times < begin, before, braking.at(np.maximum(times - begin, 0))[0])
    commands = later.commands(later.path.at(places))
    return Way(*tracking.predict_along(times, commands - commands[0]))
