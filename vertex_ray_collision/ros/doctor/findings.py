"""Judges what the doctor has seen, one area at a time."""

import os
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from ...answers.verdict import COLLISION, UNKNOWN
from ...errors import listed
from ...wire.cdr import SECOND
from ...wire.diagnostics import Entry, Level
from .survey import Answers, Surroundings, TopicStamps

NODE, DESCRIPTION, TF, JOINTS, CLOCKS = "node", "description", "TF", "joint states", "clocks"
SCENE, GUARD, MIDDLEWARE = "scene", "guard", "middleware"
_RECENT = 300  # seconds for which a cause that has ended is still told of
_SLOWEST_CLOCK = 20  # Hz; a slower one slows the guard


class Finding(NamedTuple):
    """One line of the report. The text of one that is not OK ends with the fix."""

    area: str
    level: Level
    text: str


def findings(answers: Answers, seen: Surroundings) -> list[Finding]:
    """Return all findings. The first of each area come in the order in which to show them."""
    timeout = answers.parameters.get("tf_timeout", 0.5)
    return [
        *_node(answers, seen),
        *_description(answers, seen),
        *_tf(answers, seen, timeout),
        *_joint_states(seen, timeout),
        *_clocks(answers, seen, timeout),
        *_sensors(answers),
        *_causes(answers, seen),
        *_guards(answers, seen),
        _middleware(answers, seen),
    ]


def _node(answers: Answers, seen: Surroundings) -> Iterator[Finding]:
    name, health = answers.node, answers.health
    if not answers.is_running:
        start = "ros2 launch vertex_ray_collision collision.launch.py params_file:=cell.yaml"
        text = f"{name} is not running, so the rest is from a trial of it; run `{start}`"
        yield Finding(NODE, Level.ERROR, text)
    elif not (answers.status and health and answers.parameters):
        text = f"{name} does not answer; it is stopped, or was killed within 20 s. Start it again"
        yield Finding(NODE, Level.ERROR, text)
    else:
        text = (
            f"{name} says {answers.status[0].message}, {health.values['achieved_rate']} times a "
            f"second; a check takes {float(str(health.values['check_time_mean_ms'])):.1f} ms"
        )
        yield Finding(NODE, Level.OK, text)
        if health.level == Level.WARN:
            yield Finding(NODE, Level.WARN, health.message)
    if seen.is_alone:
        domain = os.environ.get("ROS_DOMAIN_ID") or "0"
        fix = "start the robot, or set ROS_DOMAIN_ID and RMW_IMPLEMENTATION as it has them"
        yield Finding(NODE, Level.WARN, f"no other node is in domain {domain}; {fix}")


def _description(answers: Answers, seen: Surroundings) -> Iterator[Finding]:
    heard = [
        f"{listed(nodes, 2)} on {topic}" for topic, nodes in seen.descriptions.items() if nodes
    ]
    yield Finding(DESCRIPTION, Level.OK, f"from {listed(heard, 4) or 'the parameters'}")
    others = [topic for topic in seen.unused if topic.endswith("/robot_description")]
    if others and any(_area(entry) == DESCRIPTION for entry in _present_causes(answers)):
        text = f"there is one on {listed(others, 3)}; if it is meant, launch in that namespace"
        yield Finding(DESCRIPTION, Level.WARN, text)
    for text in answers.warnings:
        yield Finding(SCENE, Level.WARN, text)


def _tf(answers: Answers, seen: Surroundings, timeout: float) -> Iterator[Finding]:
    fix = "if the scene needs it, publish it more often or on /tf_static, or raise tf_timeout"
    for topic, traffic in seen.tf.items():
        yield from _rates(TF, topic, traffic, seen, timeout, fix)
    is_silent = not any(traffic.stamps for traffic in seen.tf.values())
    own = f"{answers.node.rpartition('/')[0]}/tf"
    if others := [it for it in seen.unused if it.endswith("/tf") and (is_silent or it == own)]:
        fix = "if that is this robot's, launch in its namespace with namespaced_tf:=true"
        yield Finding(TF, Level.WARN, f"the node does not listen to {listed(others, 3)}; {fix}")
    values = answers.health.values if answers.health else {}
    if frames := values.get("flipping_frames"):
        text = f"{frames} flips between places; look for two publishers, and stop one"
        yield Finding(TF, Level.WARN, text)
    if last := values.get("last_dropped"):
        text = f"{values['dropped_transforms']} transforms were dropped, lastly {last}"
        yield Finding(TF, Level.WARN, text)


def _joint_states(seen: Surroundings, timeout: float) -> Iterator[Finding]:
    for topic, traffic in seen.joint_states.items():
        yield from _rates(JOINTS, topic, traffic, seen, timeout, "publish it more often")
        if lacking := [it for it in seen.described.get(topic, ()) if it not in traffic.stamps]:
            fix = "start a joint state broadcaster for all joints, also wheels and fingers"
            yield Finding(JOINTS, Level.WARN, f"{topic} lacks {listed(lacking, 4)}; {fix}")


def _rates(
    area: str, topic: str, traffic: TopicStamps, seen: Surroundings, timeout: float, fix: str
) -> Iterator[Finding]:
    """Rates and gaps are those of the stamps, so that the doctor's own delays do not count."""
    if not traffic.stamps or _is_paused(seen):
        yield Finding(area, Level.OK, f"nothing new has come on {topic}")
        return
    steps = {
        name: [(b - a) / SECOND for a, b in pairwise(sorted(stamps))]
        for name, stamps in traffic.stamps.items()
    }
    if once := [name for name, own in steps.items() if not own]:
        text = f"{topic} gave {listed(once, 3)} only one stamp in {seen.seconds:.0f} s; {fix}"
        yield Finding(area, Level.WARN, text)
    if not (steps := {name: own for name, own in steps.items() if own}):
        return
    rate = min(len(own) / sum(own) for own in steps.values())
    gap, name = max((max(own), name) for name, own in steps.items())
    count = f"{len(steps)} {'frame' if area == TF else 'joint'}{'s' * (len(steps) > 1)}"
    text = f"{topic} has {count} at {rate:.3g} Hz or more; the longest gap is {1e3 * gap:.0f} ms"
    yield Finding(area, Level.OK, text)
    if gap > timeout / 2:
        text = f"{name} has gaps of {gap:.2f} s, and is stale after {timeout:g} s; {fix}"
        yield Finding(area, Level.WARN, text)


def _is_paused(seen: Surroundings) -> bool:
    return len(seen.clock) > 1 and len(set(seen.clock)) == 1


def _clocks(answers: Answers, seen: Surroundings, timeout: float) -> Iterator[Finding]:
    is_simulated, clock = answers.parameters.get("use_sim_time"), seen.clock
    ages = [
        (age / SECOND, f"{name} on {topic}")
        for topic, traffic in (seen.tf | seen.joint_states).items()
        for name, age in traffic.ages.items()
    ]
    age, name = max(ages, key=lambda it: abs(it[0]), default=(0.0, ""))
    text = (
        "simulated time" + ", which is paused" * _is_paused(seen) if is_simulated else "real time"
    )
    off = f"; stamps arrive within {1e3 * abs(age):.0f} ms of it" * bool(ages)
    if abs(age) <= timeout / 2:
        yield Finding(CLOCKS, Level.OK, text + off)
    elif clock and not is_simulated:
        text = f"/clock is published, and {name} is not in real time; set use_sim_time to true"
        yield Finding(CLOCKS, Level.WARN, text)
    else:
        text = f"{name} is stamped {abs(age):.3g} s {'behind' if age > 0 else 'ahead of'} {text}"
        fix = "synchronise the computers' clocks, and set use_sim_time everywhere or nowhere"
        yield Finding(CLOCKS, Level.WARN, f"{text}; {fix}")
    if is_simulated and answers.guards and len(set(clock)) > 1:
        rate = (len(set(clock)) - 1) * SECOND / (max(clock) - min(clock))
        if rate < _SLOWEST_CLOCK:
            text = f"/clock has {rate:.3g} Hz, which slows the guard; publish it at 100 Hz"
            yield Finding(CLOCKS, Level.WARN, text)


def _sensors(answers: Answers) -> Iterator[Finding]:
    values = answers.health.values if answers.health else {}
    for key, topic in answers.parameters.items():
        if not key.startswith("sensors."):
            continue
        name = key.removeprefix("sensors.").removesuffix(".topic")
        area, fit = f"sensor '{name}'", values.get(f"{name}_fit_mm")
        text = f"its points on {topic} lie {fit} mm from the robot in the median"
        if fit is None:
            text = (
                f"{topic} has not shown the robot, so its fit is unknown; move the robot into view"
            )
            yield Finding(area, Level.OK, text)
        elif values.get(f"{name}_fit") == "poor":
            text = f"{text}, or behind it; calibrate it again, or set its time_offset"
            yield Finding(area, Level.WARN, text)
        else:
            yield Finding(area, Level.OK, text)


def _causes(answers: Answers, seen: Surroundings) -> Iterator[Finding]:
    present = _present_causes(answers)
    for entry in present:
        yield Finding(_area(entry), Level.ERROR, _words(entry, entry.message))
    ended = [
        entry
        for entry in _ended_after_start_up(answers.events)
        if float(str(entry.values["end"])) > (seen.now or 0) / SECOND - _RECENT
        and not any(entry.name == it.name for it in present)
    ]
    counts = Counter((_area(entry), _words(entry, entry.values["reason"])) for entry in ended)
    for (area, text), count in counts.most_common():
        times = "once" if count == 1 else f"{count} times"
        yield Finding(area, Level.WARN, f"unknown {times} lately: {text}")
    if pairs := [entry.name for entry in answers.status[1:] if entry.message == COLLISION]:
        fix = "if they touch by design, add them to ignore_pairs"
        yield Finding(SCENE, Level.WARN, f"these collide: {listed(pairs, 4)}; {fix}")


def _present_causes(answers: Answers) -> list[Entry]:
    return [entry for entry in answers.status[1:] if entry.level == Level.STALE]


def _ended_after_start_up(events: list[list[Entry]]) -> Iterator[Entry]:
    """Every node is unknown at first. Its start-up ends when no cause is left."""
    lasting, has_started = 0, False
    for entries in events:
        causes = [entry for entry in entries if entry.values["state"] == UNKNOWN]
        ended = [entry for entry in causes if "end" in entry.values]
        if has_started:
            yield from ended
        lasting += len(causes) - 2 * len(ended)
        has_started |= bool(ended) and lasting <= 0


def _area(cause: Entry) -> str:
    subject = cause.name
    if subject.startswith("sensor '"):
        return subject
    if "frame" in cause.values or subject.startswith("/tf"):
        return TF
    by_topic = {"robot_description": DESCRIPTION, "joint_states": JOINTS, "clock": CLOCKS}
    return by_topic.get(subject.rpartition("/")[2], SCENE)


def _words(cause: Entry, reason: object) -> str:
    is_plain = cause.name in (_area(cause), "robot_description", "joint_states", "clock")
    return str(reason) if is_plain else f"{cause.name}: {reason}"


def _guards(answers: Answers, seen: Surroundings) -> Iterator[Finding]:
    if not answers.guards:
        state = "it is off" if answers.is_running else "the trial has none"
        offer = f"; guard.controller could be {listed(seen.controllers, 4)}"
        yield Finding(GUARD, Level.OK, state + offer * bool(seen.controllers))
    for name, entries in answers.guards.items():
        area = f"{GUARD} '{name}'" if name else GUARD
        if not entries:
            yield Finding(area, Level.ERROR, "it sends no status; see the node's log")
            continue
        last = entries[-1]
        faults = [str(entry.values["reason"]) for entry in entries if entry.level == Level.ERROR]
        if last.level == Level.ERROR:
            yield Finding(area, Level.ERROR, faults[-1])
            continue
        text = ": ".join(filter(None, [last.message, str(last.values["reason"])]))
        wired = f"; its output goes to {listed(seen.commanded, 3)}" * bool(seen.commanded)
        yield Finding(area, Level.OK, text + wired * (len(answers.guards) == 1))
        if faults:
            yield Finding(area, Level.WARN, f"it held the robot for a while: {faults[-1]}")
        if advice := last.values.get("advice"):
            yield Finding(area, Level.WARN, str(advice))


def _middleware(answers: Answers, seen: Surroundings) -> Finding:
    blind = [
        text
        for text, is_detected in (
            ("lost obstacle messages (publish with a deep queue)", seen.has_numbers),
            ("who sent a message (let only one node command, or name an obstacle)", seen.has_ids),
            (
                "a killed obstacle publisher for 10 to 20 s (set obstacle_timeout)",
                answers.parameters.get("obstacle_timeout"),
            ),
        )
        if not is_detected
    ]
    text = f"cannot show {', or '.join(blind)}" if blind else "numbers messages and names senders"
    return Finding(MIDDLEWARE, Level.OK, f"{seen.middleware} {text}")
