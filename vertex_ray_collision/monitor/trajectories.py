"""Answers what-if requests: a joint trajectory against the obstacles as they are now."""

import itertools
import math
from dataclasses import replace

import numpy as np

from .. import values
from ..errors import VertexRayError, listed
from ..scene.snapshot import MOTION_MARGIN, Snapshot
from ..scene.trajectory import Spline, TrajectoryCheck, check_spline
from ..values import Floats
from ..wire import trajectory
from ..wire.diagnostics import Entry
from .present import Present
from .status import LEVELS
from .verdict import CLEAR, COLLISION, UNKNOWN

_TIMEOUT = 30.0  # seconds for one check
_DEFAULT_NAME = "trajectory_check"
_MOST_STARTS = 256
_START_FIX = "start the trajectory with the present pose, at the time 0"


def unknown(message: bytes, reason: str) -> list[Entry]:
    """Return the answer `unknown` to a request."""
    return _entries(message, UNKNOWN, {"reason": reason})


def answer(message: bytes, present: Present) -> list[Entry]:
    """Check a trajectory as its controller would run it. Raises VertexRayError if it cannot.

    `present` must hold the robot's `motion`.
    """
    snapshot, spline = present.snapshot(), _spline(message, present)
    points = len(spline.times)
    if spline.times[0] > 0:
        result = _check_from_present(snapshot, spline, present)
    else:
        result = _check(snapshot, spline, present.clearance_limit)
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


def _spline(message: bytes, present: Present) -> Spline:
    """Return the request over all the robot's joints. Those that it leaves out stand still."""
    names, times, given, orders = trajectory.decode(message)
    if len(times) == 0 or not names:
        raise VertexRayError("the trajectory has no points or no joint names")
    if len(set(names)) < len(names):
        raise VertexRayError("the trajectory names a joint twice")
    positions = values.floats(given[0], "the positions", given[0].shape)
    rates = values.floats(given[1:], "the velocities and accelerations", given[1:].shape)
    kinematics = present.robot.kinematics
    derivatives = np.zeros((3, len(times), len(kinematics.names)))
    derivatives[0] = kinematics.table(names, positions, present.joint_values(given=names))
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


def _check_from_present(snapshot: Snapshot, spline: Spline, present: Present) -> TrajectoryCheck:
    """Check the way to the first point too, from each turn that the joints may be on."""
    kinematics = present.robot.kinematics
    try:
        q = present.joint_values()
    except VertexRayError:
        raise VertexRayError(f"TF does not give the present pose; {_START_FIX}") from None
    assert present.motion is not None  # the caller asks for it
    velocities, candidates = present.motion.start(kinematics, q, spline.derivatives[0, 0])
    starts = (
        spline.starting_at(np.array(start), velocities, kinematics.is_continuous)
        for start in itertools.product(*candidates)
    )
    result = _check(snapshot, next(starts), present.clearance_limit)
    if result.colliding:
        return result
    if math.prod(map(len, candidates)) > _MOST_STARTS or any(
        _check(snapshot, other.head(), 0.0) for other in starts
    ):
        names = (name for name, c in zip(kinematics.names, candidates, strict=True) if len(c) > 1)
        raise VertexRayError(
            f"TF does not tell which turn {listed(names)} is on, and the way from another one "
            f"may collide; publish joint_states, or {_START_FIX}"
        )
    return result
