"""What happens in one history: how the cell is set up, what moves when, and what goes wrong.

Times are milliseconds of real time from the start.
"""

import math
import random
from dataclasses import dataclass, field
from typing import NamedTuple

from ..middleware import MIDDLEWARES, Middleware
from .terms import Fault

WARM_UP = 500  # until then, nothing moves and nothing fails
CALM = 1600  # from then on, nothing touches and nothing fails

# What can move, and how far it goes in order to collide. Each collides by itself.
HITS = {"base": 1.5, "arm": 1.5, "mount": 1.5, "cart": -3.0, "crate": -3.0, "reach": 1.0}
SIGHTING = -2.0  # where a box stands that the robot saw from its own frame

DRIVER_FAULTS = (
    *("delayed", "reordered", "repeated", "dropped", "damaged", "invalid", "frozen"),
    *("ahead", "behind", "dead", "restarted"),
)
OTHER_FAULTS = {
    "obstacles": ("delayed", "dropped", "damaged", "invalid", "burst", "mismatched", "rival"),
    "description": ("rival", "damaged"),
    "static": ("rival", "damaged"),
    "loader": ("slow", "failing"),
    "node": ("stalled", "slow"),
}
SIMULATED_CLOCK_FAULTS = ("paused", "reset", "reset and paused", "silent", "crashed", "negative")
# What to move while something other than a driver fails.
_HARD_TO_SEE = {
    "obstacles": ["crate"],
    "loader": ["crate", "reach"],
    "static": ["mount"],
    "description": ["reach"],
    "node": ["crate", "crate", "arm"],
}


class Visit(NamedTuple):
    """Something moves to `place` within `ramp`, is there from `start` to `end`, and moves back."""

    what: str
    place: float
    start: int
    end: int
    ramp: int


@dataclass
class Story:
    """One history. `drivers` has the period of each publisher of moving transforms."""

    seed: int
    timeout: int
    tick: int
    simulated: bool
    middleware: Middleware
    fixed_frame: str
    drivers: dict[str, int]
    localiser_lead: int
    noise: float
    crate: str  # its kind of geometry
    sighting: bool
    visits: list[Visit] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)

    def place(self, what: str, time: int) -> float:
        """Return where something is, in metres from its place of rest."""
        for visit in self.visits:
            if visit.what == what and visit.start - visit.ramp <= time < visit.end + visit.ramp:
                outside = max(visit.start - time, time - visit.end, 0)
                return visit.place * (1 - outside / visit.ramp if outside else 1)
        return 0.01 * math.sin(time / 300) if what == "arm" else 0.0

    def active(self, target: str, time: int) -> dict[str, Fault]:
        """Return the faults that something has at a time, by their kind."""
        return {f.kind: f for f in self.faults if f.target == target and f.start <= time < f.end}

    def elapsed(self, time: int) -> int:
        """Return the time less all pauses of the simulation."""
        pauses = (f for f in self.faults if f.kind.endswith("paused"))
        return time - sum(min(max(time - f.start, 0), f.end - f.start) for f in pauses)

    def clock(self, time: int) -> int:
        """Return what a correct clock shows, in milliseconds."""
        resets = (f for f in self.faults if f.kind.startswith("reset") and f.start <= time)
        return 100_000 + self.elapsed(time) - sum(round(5 * 10 ** (4 * f.size)) for f in resets)


def make_story(seed: int) -> Story:
    """One seed in five gives a healthy system."""
    chance = random.Random(seed)
    names = ["base", "arm", *(n for n in ("finger", "odom", "cart") if chance.random() < 0.3)]
    timeout = chance.choice([400, 500, 500])
    story = Story(
        seed,
        timeout=timeout,
        tick=chance.choice([50, 100, 100, *[125] * 4, *[170] * 5]),
        simulated=chance.random() < 0.4,
        middleware=chance.choice(MIDDLEWARES),
        fixed_frame=chance.choice(["map", "odom", "base"]),
        drivers={name: chance.choice([40, 90, *[timeout // 4] * 5]) for name in names},
        localiser_lead=chance.choice([0, 300, 900]),
        noise=chance.choice([0, 0, 0.0005]),
        crate=chance.choice(["cube", "cube", "cube", "file", "stream"]),
        sighting=chance.random() < 0.2,
    )
    if seed % 5:
        for _ in range(chance.choice([1, 1, 2, 3])):
            _add_fault(story, chance)
    _add_visits(story, chance)
    return story


def _add_fault(story: Story, chance: random.Random) -> None:
    target = chance.choice([*story.drivers, "arm", "clock", "clock", "obstacles", *OTHER_FAULTS])
    if target in story.drivers:
        kinds: tuple[str, ...] = (*DRIVER_FAULTS, "rival", "rival", "ahead")
    elif target == "clock":
        kinds = SIMULATED_CLOCK_FAULTS if story.simulated else ("reset",)
    else:
        kinds = OTHER_FAULTS[target]
    kind, start = chance.choice(kinds), chance.randint(WARM_UP, 850)
    fault = Fault(target, kind, start, chance.randint(start + 300, CALM), chance.random())

    # No node can tell a rival from the only publisher, or see a gap in messages without numbers.
    others = [other.kind for other in story.faults if other.target == target]
    if others and ("rival" in (kind, *others) or target not in story.drivers):
        return
    if (target, kind) == ("obstacles", "dropped") and not story.middleware.numbers:
        return
    # Without ids, a marker's rival shows only by a version that comes back.
    if (target, kind, story.crate) == ("obstacles", "rival", "stream") and not story.middleware.ids:
        return
    story.faults.append(fault)


def _add_visits(story: Story, chance: random.Random) -> None:
    """Collisions mostly come by way of what is failing, and just as it fails or recovers."""
    movable = [what for what in HITS if what != "cart" or what in story.drivers]
    for fault in story.faults[:2] or [None]:
        what, start = chance.choice([*movable, "arm", "base"]), chance.randint(WARM_UP, 900)
        if fault and chance.random() < 0.8:
            hard = _HARD_TO_SEE.get(fault.target, [fault.target])
            what = chance.choice([name for name in hard if name in movable] or ["arm", "base"])
            start = chance.choice([fault.start, fault.start, fault.end]) + chance.randint(0, 150)
        ramp = chance.choice([0, 0, 100, 200]) if what in story.drivers else 0
        start = min(start + ramp, CALM - ramp - 400)
        end = chance.choice([CALM - ramp, chance.randint(start + 400, CALM - ramp)])
        place = SIGHTING if what == "base" and story.sighting else HITS[what]
        if all(visit.what != what for visit in story.visits):
            story.visits.append(Visit(what, place, start, end, ramp))
    if not story.faults and chance.random() < 0.1:  # it was there before the node started
        story.visits = [Visit("crate", HITS["crate"], 0, 900, 0)]
    if small := [v for v in story.visits if v.place == SIGHTING or v.what == "crate"]:
        story.visits = small[:1]  # or the others would move the arm past it
