"""Histories of TF, the description, the obstacles' markers and the clock, which fail together.

This is no `History`: its clock jumps and pauses, and several things collide, so its whole story is
written first, and each publisher runs at its own rate.
"""

import heapq
import itertools
import random
from collections.abc import Callable, Iterator

from vertex_ray_collision.answers.monitor import Monitor
from vertex_ray_collision.answers.verdict import CLEAR, UNKNOWN, Verdict
from vertex_ray_collision.inputs.messages import Input, Loss, Message
from vertex_ray_collision.settings import parameters

from ..middleware import Network
from ..monitor_rig import ManualLoader, clock_message, dotted
from . import tf_publishers as publishers
from .terms import MILLISECOND, RECOVERY, Outcome, ViolationError
from .tf_publishers import LONGEST_LEAD, LONGEST_MARKER_DELAY, MARKER_PERIOD, Sent
from .tf_story import CALM, WARM_UP, Story, Visit, make_story

_LONG_STALL = 6000  # past the peers' patience, so what they send meanwhile is lost
_REDISCOVERY = 5000


class TfHistory:
    """One monitor, and the network in front of it. `tell` gets a line for all that happens."""

    def __init__(self, seed: int, tell: Callable[[str], None] | None = None) -> None:
        self._story = story = make_story(seed)
        self._tell = tell
        if tell:
            tell(str(story))
        self._time = self._stalled_for = self._checking_for = 0
        self._loader, self._network = ManualLoader(), Network(story.middleware)
        self._monitor = Monitor(_settings(story), self._clocks, self._loader, lambda _: None)
        chance = random.Random(-story.seed)
        streams = [publishers.driver(story, frame, chance) for frame in story.drivers]
        streams += [publishers.latched(story, target) for target in ("static", "description")]
        streams.append(publishers.perception(story, chance))
        self._sent: Iterator[Sent] = heapq.merge(*streams, key=lambda one: one.time)
        self._upcoming = next(self._sent)
        self._under_way: list[tuple[int, int, Sent]] = []
        self._order = itertools.count()
        self._shown: dict[str, tuple[int, float]] = {}  # the newest delivered: when sent, and where
        self._showing_hits = 0  # the ticks in a row in which that was a collision

    def play(self) -> Outcome:
        """Run until the answer has settled on clear. Raises ViolationError."""
        story, clear_in_a_row = self._story, 0
        for ticks in itertools.count(1):
            verdict = self._tick()
            if verdict is None:
                continue
            self._hold_to_truth(verdict)
            clear_in_a_row = clear_in_a_row + 1 if verdict.state == CLEAR else 0
            recovery = max(self._time - CALM - (clear_in_a_row - 1) * story.tick, 0)
            if self._time > CALM and clear_in_a_row >= 2:
                return Outcome(ticks, recovery)
            # The wait that is cut short makes a rival look slow, so its dispute is held for longer.
            if recovery > RECOVERY + _REDISCOVERY * bool(self._stalled_for and _has_rival(story)):
                raise ViolationError(f"still {verdict.state} long after the faults have ended")
        raise AssertionError

    def _clocks(self) -> tuple[int, int]:
        steady = self._time + self._stalled_for + self._checking_for
        wall = self._story.clock(self._time) if not self._story.simulated else steady
        return wall * MILLISECOND, steady * MILLISECOND

    def _tick(self) -> Verdict | None:
        story = self._story
        self._time += story.tick
        time, node = self._time, story.active("node", self._time)
        if stall := node.get("stalled"):
            if stall.size > 0.5:  # only the steady clock tells how long it was
                self._stalled_for = _LONG_STALL
                self._arrivals(lambda item: item.topic != "~/obstacles", keep=True)
            return None
        if 0 < self._stalled_for <= _LONG_STALL + _REDISCOVERY:
            self._stalled_for += _REDISCOVERY // 2  # the wait for the peers is cut short likewise
        loader = story.active("loader", time)
        if "slow" not in loader:
            self._loader.finish(error=OSError("the disk failed") if "failing" in loader else None)
        if any(f.kind == "failing" and time - story.tick < f.end <= time for f in story.faults):
            self._repeat_description()
        inputs = self._clock_messages() + self._arrivals(lambda _: True)
        self._monitor.receive(inputs + self._network.carry((), self._monitor.streams))
        self._checking_for = story.timeout + 1 if "slow" in node else 0
        verdict = self._monitor.check()
        self._checking_for = 0
        if self._tell:
            self._tell(
                f"{time:5} {verdict.state} {verdict.colliding_pairs} {[*map(str, verdict.causes)]}"
            )
        return verdict

    def _repeat_description(self) -> None:
        """A user whose robot failed to load publishes it again."""
        sent = [
            one for one in publishers.latched(self._story, "description") if one.time <= self._time
        ]
        own = [
            one for one in sent if isinstance(one.item, Message) and one.item.publisher != "rival"
        ]
        heapq.heappush(self._under_way, (self._time, next(self._order), own[-1]))

    def _clock_messages(self) -> list[Input]:
        faults = self._story.active("clock", self._time)
        if not self._story.simulated or "silent" in faults or "crashed" in faults:
            return []
        story, readings = self._story, []
        for fault in story.faults:  # /clock is much faster than the ticks, so it shows each reset
            if fault.kind.startswith("reset") and 0 <= self._time - fault.start < story.tick:
                readings += [story.clock(fault.start - 1), story.clock(fault.start)]
        readings.append(-5000 if "negative" in faults else story.clock(self._time))
        return [Message("/clock", clock_message(now * MILLISECOND)) for now in readings]

    def _arrivals(self, survives: Callable[[Input], bool], keep: bool = False) -> list[Input]:
        while self._upcoming.time <= self._time:
            one, self._upcoming = self._upcoming, next(self._sent)
            if survives(one.item) or not isinstance(one.item, Message):
                heapq.heappush(self._under_way, (one.arrival, next(self._order), one))
        inputs = []
        while not keep and self._under_way and self._under_way[0][0] <= self._time:
            one = heapq.heappop(self._under_way)[2]
            if isinstance(one.item, Loss):
                self._network.skip(one.item.topic, "own")
            else:
                inputs += self._network.carry([one.item], {})
            if one.shows and one.time > self._shown.get(one.shows[0], (-1, 0))[0]:
                self._shown[one.shows[0]] = one.time, one.shows[1]
            if self._tell:
                self._tell(f"{one.arrival:5}   sent at {one.time}: {_describe(one)}")
        return inputs

    def _hold_to_truth(self, verdict: Verdict) -> None:
        story, time = self._story, self._time
        in_wall = any(self._shown.get(frame, (0, 0))[1] > 1.4 for frame in ("base", "arm"))
        self._showing_hits = self._showing_hits + 1 if in_wall else 0
        if not story.faults and time > WARM_UP + 2 * story.tick:
            self._hold_healthy(verdict)
        if verdict.state != CLEAR:
            return
        if "slow" in story.active("node", time):
            raise ViolationError("clear, though its poses went stale during the check")
        rival = story.active("obstacles", time).get("rival")
        for visit in story.visits:
            # A rival's first word on a marker is an update like any other.
            start = (
                max(visit.start, rival.start) if rival and visit.what == "crate" else visit.start
            )
            lasted = story.elapsed(time) - story.elapsed(start)
            if time < visit.end and lasted > bound(story, visit.what):
                raise ViolationError(f"clear, though the {visit.what} has collided for {lasted} ms")
        if self._showing_hits >= 2 and _arrives_in_order(story):
            raise ViolationError("clear two ticks after a transform that is in the wall")
        disputed = _has_rival(story)  # its first word may move the crate, or the arm out of it
        in_crate = self._shown.get("crate", (0, 0))[1] and story.place("crate", time)
        if in_crate and story.crate != "stream" and not disputed:
            raise ViolationError("clear after a marker that the arm is in")
        for fault in story.faults:
            lasted = story.elapsed(time) - story.elapsed(fault.start)
            # A frame is checked in each of its places, so its rival alone is no cause.
            is_cause = fault.kind == "rival" and fault.target in ("description", "obstacles")
            if is_cause and time < fault.end and lasted > story.timeout + story.tick:
                raise ViolationError(f"clear, though a rival has disputed {fault.target} a while")

    def _hold_healthy(self, verdict: Verdict) -> None:
        story, time = self._story, self._time
        if verdict.state == UNKNOWN and story.crate != "file" and not _reloads(story):
            raise ViolationError("a healthy system is unknown")
        near = (v.start - v.ramp <= time <= v.end + v.ramp + _hold(story, v) for v in story.visits)
        if verdict.state != CLEAR and not any(near):
            raise ViolationError(f"a healthy system that touches nothing is {verdict.state}")


def bound(story: Story, what: str) -> int:
    """Return the documented bound: for how many milliseconds a collision may go unreported."""
    faults = {(fault.target, fault.kind): fault.size for fault in story.faults}
    if what == "crate":  # what is still on its way cannot be known
        on_its_way = MARKER_PERIOD * (2 if ("obstacles", "dropped") in faults else 1)
        on_its_way += LONGEST_MARKER_DELAY * (("obstacles", "delayed") in faults)
        return on_its_way + story.tick + story.timeout * (story.crate == "stream")
    if what not in story.drivers:
        return story.tick
    return story.timeout + round(LONGEST_LEAD * faults.get((what, "ahead"), 0))


def _hold(story: Story, visit: Visit) -> int:
    """A frame that leaves and comes back this suddenly may flip, so its place counts on."""
    absence = visit.end - visit.start + 2 * (visit.ramp + story.tick)
    return max(story.timeout, 2 * absence * (visit.what in story.drivers)) + story.tick


def _has_rival(story: Story) -> bool:
    return any(fault.kind == "rival" for fault in story.faults)


def _reloads(story: Story) -> bool:
    return any(visit.what == "reach" for visit in story.visits)


def _arrives_in_order(story: Story) -> bool:
    """Return whether the stamps can tell which of a frame's transforms is the newest."""
    kinds = {fault.kind for fault in story.faults}
    return not kinds & {"behind", "frozen", "rival"} and not (
        kinds & {"reordered", "repeated", "delayed"}
        and kinds & {"ahead", "paused", "reset", "silent"}
    )


def _settings(story: Story) -> parameters.Settings:
    obstacles = {"wall": {"box": [9.0, 1.0, 0.5], "frame": "map", "xyz": [5.4, 0.0, 0.0]}}
    if "cart" in story.drivers:
        obstacles["cart"] = {"box": [9.0, 1.0, 0.5]}
    given = {
        "fixed_frame": story.fixed_frame,
        "tf_timeout": story.timeout / 1000,
        "use_sim_time": story.simulated,
        "obstacles": obstacles,
    }
    return parameters.parse(dotted(given))


def _describe(one: Sent) -> str:
    if not isinstance(one.item, Message):
        return repr(one.item)
    topic, data, publisher = one.item[:3]
    return f"{topic} from '{publisher}', {len(data)} bytes {one.shows or ''}"
