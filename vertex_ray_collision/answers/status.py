"""A verdict's distances, and the entries of ~/status."""

from typing import NamedTuple

from ..scene.distances import Distances
from ..values import Floats
from ..wire.diagnostics import Entry, Level
from ..world.cause import Cause
from .verdict import CLEAR, COLLISION, UNKNOWN, Verdict

NEAR_PAIRS = 5  # listed at most with an obstacle, and as many again within the robot
LEVELS = {CLEAR: Level.OK, COLLISION: Level.ERROR, UNKNOWN: Level.STALE}


class NearPair(NamedTuple):
    """One row of a Distances."""

    distance: float
    points: Floats
    normal: Floats
    padding: float
    is_self: bool


class Measured(NamedTuple):
    """The colliding pairs of a verdict and its nearest others within `limit`, nearest first."""

    pairs: dict[tuple[str, str], NearPair]
    limit: float


def measure(verdict: Verdict, limit: float, count: int) -> Measured:
    """Measure the colliding pairs, and the `count` nearest others of each kind. It may take long.

    Self pairs are counted by themselves, or a robot's own wrist would crowd out every obstacle.
    """
    if (snapshot := verdict.snapshot) is None:
        return Measured({}, limit)
    colliding = set(verdict.colliding_pairs)
    pairs: dict[tuple[str, str], NearPair] = {}
    for own in (False, True):
        found = snapshot.distances(
            None, limit, count=count + len(colliding), self_pairs=own, obstacle_pairs=not own
        )
        rows = _rows(found)
        beyond = [names for names in rows if names not in colliding][count:]
        pairs |= {names: pair for names, pair in rows.items() if names not in beyond}
    if any(contact.names not in pairs for contact in verdict.contacts):  # padded beyond the limit
        padded = _rows(snapshot.distances(None, 0, beyond_padding=True))
        pairs |= {names: pair for names, pair in padded.items() if names in colliding}
    return Measured(dict(sorted(pairs.items(), key=lambda item: item[1].distance)), limit)


def clearance(verdict: Verdict, measured: Measured | None) -> float:
    """Return the smallest distance, which is 0 unless the verdict is clear and was measured."""
    if verdict.state != CLEAR or measured is None:
        return 0.0
    return max(min([measured.limit, *(pair.distance for pair in measured.pairs.values())]), 0.0)


def obstacle_clearance(verdict: Verdict, measured: Measured | None) -> float:
    """Return the smallest signed distance to an obstacle. It is at most 0 if any is unknown."""
    if measured is None or verdict.state == UNKNOWN:
        return 0.0
    distances = [pair.distance for pair in measured.pairs.values() if not pair.is_self]
    return min([0.0 if verdict.causes else measured.limit, *distances])


def entries(verdict: Verdict, measured: Measured | None) -> list[Entry]:
    """Return the summary, then colliding pairs, near pairs and the causes of `unknown`."""
    pairs = dict(measured.pairs) if measured else {}
    summary = {
        "clearance": f"{clearance(verdict, measured):.6f}",
        "obstacle_clearance": f"{obstacle_clearance(verdict, measured):.6f}",
        "colliding_pairs": len(verdict.colliding_pairs),
        "unknown_causes": len(verdict.causes),
    }
    if measured is None:
        summary["distances"] = "not measured in time"
    result = [Entry(LEVELS[verdict.state], "collision_check", verdict.state, summary)]
    for names in verdict.colliding_pairs:
        values = _pair_values(names, 0.0, pairs.pop(names, None))
        if names in verdict.swept:
            values["swept_fraction"] = f"{verdict.swept[names]:.4f}"
        result.append(Entry(Level.ERROR, " ".join(names), COLLISION, values))
    for names, pair in pairs.items():
        values = _pair_values(names, max(pair.distance, 0.0), pair)
        result.append(Entry(Level.WARN, " ".join(names), "near", values))
    for cause in verdict.causes:
        result.append(Entry(Level.STALE, cause.subject, cause.reason, cause_values(cause)))
    return result


def cause_values(cause: Cause) -> dict[str, str]:
    """Return the details that a cause has, as the values of an entry."""
    values = {
        "frame": cause.frame,
        "age": "" if cause.age is None else f"{cause.age:.3f}",
        "bodies": " ".join(cause.bodies),
    }
    return {key: value for key, value in values.items() if value}


def _rows(found: Distances) -> dict[tuple[str, str], NearPair]:
    distances, paddings = found.distances.tolist(), found.paddings.tolist()
    rows = map(NearPair, distances, found.points, found.normals, paddings, found.is_self.tolist())
    return dict(zip(found.names, rows, strict=True))


def _pair_values(names: tuple[str, str], distance: float, pair: NearPair | None) -> dict[str, str]:
    values = {"body_a": names[0], "body_b": names[1], "distance": f"{distance:.6f}"}
    if pair:
        vectors = {"point_a": pair.points[0], "point_b": pair.points[1], "normal": pair.normal}
        values |= {key: "{:.6f} {:.6f} {:.6f}".format(*v.tolist()) for key, v in vectors.items()}
        values |= {"signed_distance": f"{pair.distance:.6f}", "padding": f"{pair.padding:.6f}"}
    return values
