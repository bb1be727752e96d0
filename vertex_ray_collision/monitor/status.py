"""A verdict as the entries of ~/status."""

from typing import NamedTuple

from ..scene.results import Clearance
from ..wire.diagnostics import Entry, Level
from .verdict import CLEAR, COLLISION, UNKNOWN, Cause, Verdict

NEAR_PAIRS = 5  # listed at most
LEVELS = {CLEAR: Level.OK, COLLISION: Level.ERROR, UNKNOWN: Level.STALE}


class Measured(NamedTuple):
    """The nearest pairs of a verdict within `limit`, nearest first."""

    nearest: list[Clearance]
    limit: float


def measure(verdict: Verdict, limit: float, count: int) -> Measured:
    """Measure the colliding pairs, and the `count` nearest others. This may take long."""
    count += len(verdict.contacts)
    return Measured(verdict.snapshot.nearest(None, limit, count) if verdict.snapshot else [], limit)


def clearance(verdict: Verdict, found: Measured | None) -> float:
    """Return the smallest distance, which is 0 unless the verdict is clear and was measured."""
    if verdict.state != CLEAR or found is None:
        return 0.0
    return min((near.distance for near in found.nearest), default=found.limit)


def entries(verdict: Verdict, found: Measured | None) -> list[Entry]:
    """Return the summary, then colliding pairs, near pairs and the causes of `unknown`."""
    measured = {near.names: near for near in found.nearest if near.names} if found else {}
    summary = {
        "clearance": f"{clearance(verdict, found):.6f}",
        "colliding_pairs": len(verdict.contacts) + len(verdict.swept),
        "unknown_causes": len(verdict.causes),
    }
    result = [Entry(LEVELS[verdict.state], "collision_check", verdict.state, summary)]
    for pair in verdict.colliding_pairs:
        near = measured.pop(pair, None)
        values = _pair_values(pair, 0.0, near)
        if pair in verdict.swept:
            values["swept_fraction"] = f"{verdict.swept[pair]:.4f}"
        result.append(Entry(Level.ERROR, " ".join(pair), COLLISION, values))
    for pair, near in measured.items():
        values = _pair_values(pair, near.distance, near)
        result.append(Entry(Level.WARN, " ".join(pair), "near", values))
    return result + [cause_entry(cause) for cause in verdict.causes]


def cause_entry(cause: Cause) -> Entry:
    """The message is the reason."""
    values = {
        "frame": cause.frame,
        "age": "" if cause.age is None else f"{cause.age:.3f}",
        "bodies": " ".join(cause.bodies),
    }
    return Entry(Level.STALE, cause.subject, cause.reason, {k: v for k, v in values.items() if v})


def _pair_values(pair: tuple[str, str], distance: float, near: Clearance | None) -> dict[str, str]:
    values = {"body_a": pair[0], "body_b": pair[1], "distance": f"{distance:.6f}"}
    if near and near.points is not None:
        for key, (x, y, z) in zip(("point_a", "point_b"), near.points.tolist(), strict=True):
            values[key] = f"{x:.6f} {y:.6f} {z:.6f}"
    return values
