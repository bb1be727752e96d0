"""Where a robot goes when its joints cannot keep up with a trajectory controller's commands.

ros2_control clamps each joint to its own limits, or else the hardware does. The joints then fall
behind by different amounts, and the robot cuts the corners of the path.
"""

import itertools
import math
import time
from collections.abc import Iterator

import numpy as np

from ..errors import VertexRayError, listed
from ..robot.kinematics import Kinematics
from ..values import Floats
from .snapshot import MOTION_MARGIN, Snapshot
from .trajectory import Spline, TrajectoryCheck

_CYCLE = 0.01  # seconds; ros2_control's default
_MOST_CYCLES = 20_000  # a longer trajectory gets longer cycles
_FASTEST = 10.0  # rad/s or m/s, for a joint whose URDF gives no limit
_NO_LAG = 1e-3  # radians or metres
_SPACING = 0.1  # radians or metres between neighbouring ways
_MOST_WAYS = 1024


def check_lag(
    snapshot: Snapshot, spline: Spline, q: Floats, begin: float, timeout: float
) -> TrajectoryCheck | None:
    """Return the first collision of a robot at `q` that gets the commands from the time `begin` on.

    Each joint may be at its command, where its limits hold it, or between the two.

    Raises:
        VertexRayError: The joints fall so far behind that there are too many ways.
    """
    if not spline.is_timed:
        return None
    assert snapshot.robot is not None
    kinematics, end = snapshot.robot.kinematics, spline.times[-1]
    cycles = np.arange(begin, end, max(_CYCLE, (end - begin) / _MOST_CYCLES))
    times = np.union1d(cycles, spline.times[spline.times >= begin])
    commands = np.vstack([q, spline.at(times)])
    times = np.concatenate([[begin], times])
    clamped = _clamped(commands, times, kinematics)
    commands = np.pad(commands, [(0, len(clamped) - len(commands)), (0, 0)], "edge")
    lag = clamped - commands
    rows = np.flatnonzero((np.abs(lag) > _NO_LAG).any(axis=1))
    if not len(rows):
        return None
    first, deadline = max(rows[0] - 1, 0), time.monotonic() + timeout
    part = slice(first, rows[-1] + 2)
    for shares in _shares(np.abs(lag).max(axis=0), kinematics.names):
        way, left = commands[part] + shares * lag[part], max(deadline - time.monotonic(), 0)
        motion = snapshot.check_path(way, MOTION_MARGIN, left, escape=True)
        if motion.segment is not None and motion.fraction is not None:
            row = first + motion.segment + motion.fraction
            when = np.interp(row, np.arange(len(times)), times)
            return spline.collision_at(float(when), motion.names)
    return None


def _clamped(commands: Floats, times: Floats, kinematics: Kinematics) -> Floats:
    """Return the commands as each joint's limits let them through, until all joints are there."""
    speeds = np.where(np.isinf(kinematics.velocity_limits), _FASTEST, kinematics.velocity_limits)
    lower, upper = kinematics.limits.T
    goals = np.clip(commands, np.minimum(lower, commands[0]), np.maximum(upper, commands[0]))
    reaches = np.diff(times)[:, None] * speeds
    if (np.abs(np.diff(goals, axis=0)) <= reaches).all():
        return goals
    rows = [goals[0]]
    for goal, reach in zip(goals[1:], reaches, strict=True):
        rows.append(np.clip(goal, rows[-1] - reach, rows[-1] + reach))
    rest = goals[-1] - rows[-1]
    reaches = np.sort(np.abs(rest) / speeds)[:, None] * speeds  # as one joint after another arrives
    return np.vstack([rows, rows[-1] + np.clip(rest, -reaches, reaches)])


def _shares(lags: Floats, names: list[str]) -> Iterator[Floats]:
    """Yield for each way how much of its largest possible lag each joint has."""
    yield np.zeros(len(lags))
    yield np.ones(len(lags))
    counts = [math.ceil(lag / _SPACING) + 1 if lag > _NO_LAG else 1 for lag in lags]
    if math.prod(counts) > _MOST_WAYS:
        behind = listed(name for name, lag in zip(names, lags, strict=True) if lag > _SPACING)
        raise VertexRayError(
            f"the limits of {behind or 'the joints'} leave the robot up to {lags.max():.2f} rad or "
            "m behind its commands, so its way is not known; slow the trajectory down, and give it "
            "the stamp 0"
        )
    yield from map(np.array, itertools.product(*(np.linspace(0, 1, count) for count in counts)))
