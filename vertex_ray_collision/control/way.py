"""Where the lagging joints will be, and when, if the guard takes one step and then brakes."""

import math
from typing import NamedTuple

import numpy as np

from ..values import Floats
from .course import Course
from .joint_limits import JointLimits
from .tracking import Tracking

_SAMPLE_TIME, _MOST_SAMPLES = 0.025, 24  # of the commands on a path
_INSTANT = 1e-3  # seconds
_BRAKING = np.linspace(0, 1, 5)  # shares of the braking on a straight line


class Way(NamedTuple):
    """Seconds from now, (n,), and the joints then, (n, joints). The last place is that of rest."""

    times: Floats
    places: Floats


def way_of(
    tracking: Tracking,
    limits: JointLimits,
    velocity: Floats,
    course: Course | None,
    dt: float,
    overrun: float,
) -> Way:
    """Returns the way for a step that ends at `course`, or else brakes on a straight line."""
    if course:
        start = max(course.place - course.rate * dt, course.path.start)
        return on_path(tracking, start, course, dt, overrun)
    step, braking = dt + overrun, max(limits.braking_time(velocity), _INSTANT)
    times = np.concatenate([[0], step + braking * _BRAKING])
    lasted = np.concatenate([[0], step + braking * (_BRAKING - _BRAKING**2 / 2)])
    return Way(*tracking.predict_along(times, lasted[:, None] * velocity))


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
