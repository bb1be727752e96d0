"""A verdict's distances, and the entries of ~/status."""

from typing import NamedTuple

from ..scene.body import Role
from ..scene.snapshot import Snapshot
from ..wire.diagnostics import Entry, Level
from ..world.cause import Cause
from .near_pairs import NearPair, NearPairs, Pair, Wanted, near_pairs
from .verdict import CLEAR, COLLISION, UNKNOWN, Verdict

NEAR_PAIRS = 5  # listed at most with an obstacle, and as many again within the robot
LEVELS = {CLEAR: Level.OK, COLLISION: Level.ERROR, UNKNOWN: Level.STALE}


class Measured(NamedTuple):
    """The distances that go with a verdict."""

    obstacle_pairs: NearPairs
    self_pairs: NearPairs

    @property
    def pairs(self) -> list[NearPair]:
        """Those of both kinds, nearest first."""
        return sorted(self.obstacle_pairs.pairs + self.self_pairs.pairs, key=lambda p: p.distance)

    @property
    def fills_a_status(self) -> bool:
        """Whether as many pairs were sought as ~/status lists. The clearances need only one."""
        return self.self_pairs.wanted.others == NEAR_PAIRS


def measure(
    verdict: Verdict, limit: float, count: int, last: Measured | None = None, now: int = 0
) -> Measured:
    """Measure the colliding pairs, and the `count` nearest others of each kind. It may take long.

    Self pairs are counted by themselves, or a robot's own wrist would crowd out every obstacle.

    Args:
        last: The result for an earlier verdict, which `near_pairs` may use again.
        now: The steady time, in nanoseconds.
    """
    colliding = frozenset(verdict.colliding_pairs)
    of_robot = frozenset(pair for pair in colliding if _is_self(verdict.placed, pair))
    common = count, limit, verdict.names_version
    last_obstacle_pairs, last_self_pairs = last or (None, None)
    return Measured(
        near_pairs(verdict, Wanted(False, colliding - of_robot, *common), last_obstacle_pairs, now),
        near_pairs(verdict, Wanted(True, of_robot, *common), last_self_pairs, now),
    )


def clearance(verdict: Verdict, measured: Measured | None) -> float:
    """Return the smallest distance, which is 0 unless the verdict is clear and was measured."""
    if verdict.state != CLEAR or measured is None:
        return 0.0
    return max(min(measured.obstacle_pairs.least, measured.self_pairs.least), 0.0)


def obstacle_clearance(verdict: Verdict, measured: Measured | None) -> float:
    """Return the smallest signed distance to an obstacle. It is at most 0 if any is unknown."""
    if measured is None or verdict.state == UNKNOWN:
        return 0.0
    least = measured.obstacle_pairs.least
    return min(least, 0.0) if verdict.causes else least


def earlier_depth(verdict: Verdict, measured: Measured | None) -> NearPair | None:
    """Return the pair that gives the obstacle clearance, if that is from an earlier verdict."""
    pairs = measured.obstacle_pairs.pairs if measured else []
    return pairs[0] if pairs and pairs[0].snapshot is not verdict.snapshot else None


def entries(verdict: Verdict, measured: Measured | None) -> list[Entry]:
    """Return the summary, then colliding pairs, near pairs and the causes of `unknown`."""
    listed = {
        pair.names: pair.entry if pair.snapshot is verdict.snapshot else pair.dated_entry
        for pair in (measured.pairs if measured else ())
    }
    result = [_summary(verdict, measured)]
    for names in verdict.colliding_pairs:
        entry = listed.pop(names, None) or _unmeasured(names)
        if names in verdict.swept:
            fraction = f"{verdict.swept[names]:.4f}"
            entry = entry._replace(values={**entry.values, "swept_fraction": fraction})
        result.append(entry)
    result += listed.values()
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


def _is_self(snapshot: Snapshot, pair: Pair) -> bool:
    return Role.OBSTACLE not in (snapshot.body(pair[0]).role, snapshot.body(pair[1]).role)


def _summary(verdict: Verdict, measured: Measured | None) -> Entry:
    values = {
        "clearance": f"{clearance(verdict, measured):.6f}",
        "obstacle_clearance": f"{obstacle_clearance(verdict, measured):.6f}",
        "colliding_pairs": len(verdict.colliding_pairs),
        "unknown_causes": len(verdict.causes),
    }
    if measured is None:
        values["distances"] = "not measured in time"
    entry = Entry(LEVELS[verdict.state], "collision_check", verdict.state, values)
    earlier = earlier_depth(verdict, measured)
    return earlier.date(entry) if earlier else entry


def _unmeasured(names: Pair) -> Entry:
    values = {"body_a": names[0], "body_b": names[1], "distance": "0.000000"}
    return Entry(Level.ERROR, " ".join(names), COLLISION, values)
