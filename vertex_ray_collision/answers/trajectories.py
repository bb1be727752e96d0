"""Answers what-if requests: a joint trajectory against the obstacles as they are now.

It is clear only if each way that a controller may take is: from now and a little later, with the
robot's velocity and without, both ways round for a continuous joint, and behind its commands.
"""

import itertools
import math
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .. import values
from ..errors import VertexRayError, listed
from ..scene.lag import check_lag
from ..scene.snapshot import MOTION_MARGIN, Snapshot
from ..scene.trajectory import Spline, TrajectoryCheck, check_spline, short_way
from ..values import Floats
from ..wire import trajectory
from ..wire.cdr import SECOND
from ..wire.diagnostics import Entry
from ..world.state import WorldState
from .status import LEVELS
from .verdict import CLEAR, COLLISION, UNKNOWN

_TIMEOUT = 30.0  # seconds for one check
_DEFAULT_NAME = "trajectory_check"
_MOST_STARTS = 256
_START_FIX = "start the trajectory with the present pose, at the time 0"
_NOW = 0.5  # seconds; a first point at the time 0 whose stamp is this near makes a what-if
_DELAY = 0.1  # seconds after the request, at which the controller may get the trajectory
_STANDING = 0.05  # rad/s or m/s; the velocities of a robot at rest may be this noisy


class _ControllerStart(NamedTuple):
    """The robot as a controller reads it, when that takes over at this time of the trajectory."""

    time: float
    q: tuple[float, ...]
    velocity: tuple[float, ...]

    def onto(self, spline: Spline) -> Spline:
        """Return the commands. Past the first point they have no first leg: they jump."""
        if self.time >= spline.times[0]:
            return spline
        return spline.starting_at(np.array(self.q), self.velocity, self.time)


def unknown(message: bytes, reason: str) -> list[Entry]:
    """Return the answer `unknown` to a request."""
    return _entries(message, UNKNOWN, {"reason": reason})


def answer(message: bytes, world: WorldState, limit: float) -> list[Entry]:
    """Check a trajectory as its controller would run it. Raises VertexRayError if it cannot."""
    snapshot, spline = world.what_if(), _spline(message, world)
    points = len(spline.times)
    lead = _lead(message, spline, world.joints.now)
    if spline.times[0] > 0 or (lead and abs(lead) > _NOW):
        result = _check_from_present(snapshot, spline, lead, world, limit)
    else:
        result = _check_what_if(snapshot, spline, limit)
    clearance = {"clearance": f"{result.clearance:.6f}"}
    if result.names is None:
        return _entries(message, CLEAR, {"points": points, **clearance})
    found: dict[str, object] = {
        "segment": result.segment,
        "fraction": f"{result.fraction:.6f}",
        "time": f"{result.time:.6f}",
        "body_a": result.names[0],
        "body_b": result.names[1],
    }
    return _entries(message, COLLISION, {**found, **clearance})


def _entries(request: bytes, state: str, found: dict[str, object]) -> list[Entry]:
    name = trajectory.header_of(request)[1] or _DEFAULT_NAME
    return [Entry(LEVELS[state], name, state, found)]


def _spline(message: bytes, world: WorldState) -> Spline:
    """Return the request over all the robot's joints. Those that it leaves out stand still."""
    names, times, given, orders = trajectory.decode(message)
    if len(times) == 0 or not names:
        raise VertexRayError("the trajectory has no points or no joint names")
    if len(set(names)) < len(names):
        raise VertexRayError("the trajectory names a joint twice")
    positions = values.floats(given[0], "the positions", given[0].shape)
    rates = values.floats(given[1:], "the velocities and accelerations", given[1:].shape)
    kinematics = world.robot.kinematics
    derivatives = np.zeros((3, len(times), len(kinematics.names)))
    derivatives[0] = kinematics.table(names, positions, world.joint_values(given=names))
    for column, name in enumerate(names):
        if name in kinematics.index:
            derivatives[1:, :, kinematics.index[name]] = rates[:, :, column]
    return Spline(times, derivatives, orders)


def _check(snapshot: Snapshot, spline: Spline, limit: float) -> TrajectoryCheck:
    """A pair that collides at the start may escape, but must end free or at least less deep."""
    result = check_spline(snapshot, spline, MOTION_MARGIN, True, limit, _TIMEOUT)
    first, last = (np.array(spline.derivatives[0, row]) for row in (0, -1))
    if result.colliding or not (before := _colliding(snapshot, first)):
        return result
    for names, distance in _colliding(snapshot, last).items():
        if distance <= before.get(names, math.inf) + MOTION_MARGIN:
            return TrajectoryCheck(True, 0.0, float(spline.times[0]), names, spline.first, 0.0)
    return replace(result, clearance=0.0)


def _colliding(snapshot: Snapshot, q: Floats) -> dict[tuple[str, str], float]:
    """Return the signed distance of each pair that collides, whatever the method."""
    if not snapshot.check_path(q[None], MOTION_MARGIN, _TIMEOUT):
        return {}
    near = snapshot.distances(q, MOTION_MARGIN, beyond_padding=True, timeout=_TIMEOUT)
    rows = np.flatnonzero(near.distances <= near.paddings + 1e-6)
    return {near.names[row]: float(near.distances[row]) for row in rows}


def _lead(message: bytes, spline: Spline, now: int) -> float | None:
    """Return the seconds until the request's stamp, or None if it starts whenever it arrives.

    A controller refuses a trajectory whose end is past, so such a stamp only names the request.
    """
    stamp, _ = trajectory.header_of(message)
    lead = (stamp - now) / SECOND
    return lead if stamp and spline.is_timed and lead + spline.times[-1] >= 0 else None


def _check_what_if(snapshot: Snapshot, spline: Spline, limit: float) -> TrajectoryCheck:
    """Check a trajectory as if the robot stood at its first point."""
    result = _check(snapshot, spline, limit)
    first = spline.derivatives[0, 0]
    return result or check_lag(snapshot, spline, first, spline.times[0], _TIMEOUT) or result


def _check_from_present(
    snapshot: Snapshot, spline: Spline, lead: float | None, world: WorldState, limit: float
) -> TrajectoryCheck:
    """Check each way onto the trajectory too. The clearance is that of the likeliest one."""
    kinematics = world.robot.kinematics
    try:
        by_tf = world.joint_values()
    except VertexRayError:
        raise VertexRayError(f"TF does not give the present pose; {_START_FIX}") from None
    goal = spline.at(np.array([-lead]))[0] if lead else spline.derivatives[0, 0]
    velocity, candidates = world.joints.start(kinematics, by_tf, goal)
    q = np.array([turns[0] for turns in candidates])
    nearest = short_way(q, goal, kinematics.is_continuous)
    starts = _starts(spline, lead, _combinations(zip(nearest, q, strict=True)), velocity)
    result = _check(snapshot, starts[0].onto(spline), limit)
    if result.colliding:
        return result
    for start in starts:
        if collision := _collision_from(start, snapshot, spline):
            return collision
    if all(len(turns) == 1 for turns in candidates):
        return result
    with suppress(VertexRayError):
        others = (starts[0]._replace(q=other) for other in _combinations(candidates))
        if not any(_collision_from(start, snapshot, spline) for start in others):
            return result
    names = (name for name, c in zip(kinematics.names, candidates, strict=True) if len(c) > 1)
    raise VertexRayError(
        f"TF does not tell which turn {listed(names)} is on, and the way from another one "
        f"may collide; publish joint_states, or {_START_FIX}"
    )


def _combinations(choices: Iterable[Iterable[float]]) -> list[tuple[float, ...]]:
    """Return each configuration that takes one of its choices for each joint."""
    distinct = [dict.fromkeys(of_joint) for of_joint in choices]
    if math.prod(map(len, distinct)) > _MOST_STARTS:
        raise VertexRayError(f"too many joints may go either way round; {_START_FIX}")
    return list(itertools.product(*distinct))


def _starts(
    spline: Spline, lead: float | None, poses: list[tuple[float, ...]], velocity: Floats
) -> list[_ControllerStart]:
    """Return the states that a controller may start from, the likeliest first."""
    if lead and lead > _NOW and np.abs(velocity).max() > _STANDING:
        raise VertexRayError(
            "the robot moves, and its controller may go on with the old trajectory until this "
            "one's stamp; ask when it stands, or give the stamp 0"
        )
    delays = [0.0, _DELAY]
    if lead and lead > 0 and spline.times[0] > 0:
        delays.append(lead)  # from Lyrical on, the old trajectory runs until the stamp
    starts = []
    for q, delay, read in itertools.product(poses, delays, (velocity, 0 * velocity)):
        time = 0.0 if lead is None else min(delay - lead, spline.times[-1])
        starts.append(_ControllerStart(time, tuple(q + velocity * min(delay, _NOW)), tuple(read)))
    return list(dict.fromkeys(starts))


def _collision_from(
    start: _ControllerStart, snapshot: Snapshot, spline: Spline
) -> TrajectoryCheck | None:
    """Check the first leg, and wherever the robot cannot keep up with its commands."""
    run = start.onto(spline)
    leg = check_spline(snapshot, run.first_segment(), MOTION_MARGIN, True, 0.0, _TIMEOUT)
    return leg or check_lag(snapshot, run, np.array(start.q), start.time, _TIMEOUT)
