"""The publishers of one history, with their faults. Each yields what arrives, and when."""

import random
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from vertex_ray_collision import Mesh
from vertex_ray_collision.demo.scenes import DATA
from vertex_ray_collision.inputs.messages import Input, Loss, Message, Publisher, Publishers
from vertex_ray_collision.wire import markers
from vertex_ray_collision.wire.markers import Action, Kind, Marker

from ..monitor_rig import string_message, tf_message
from .terms import MILLISECOND
from .tf_story import CALM, SIGHTING, WARM_UP, Story

MARKER_PERIOD = 100
LONGEST_MARKER_DELAY = 300
LONGEST_LEAD = 2000  # of a clock that is ahead
_NO_MARKERS = markers.encode([])
_PARENTS = {"odom": "map", "base": "odom", "arm": "mount", "finger": "arm", "cart": "map"}


class Sent(NamedTuple):
    """An input, when it was sent and when it arrives. `shows` is what it truly says has moved.

    A Loss stands for a message that never arrives.
    """

    arrival: int
    time: int
    item: Input
    shows: tuple[str, float] | None = None


def _transform(parent: str, child: str, stamp: int, place: float, w: float = 1.0) -> bytes:
    xyz = (0.0, 3.0 + place, 0.0) if child == "cart" else (place, 0.0, 0.0)
    return tf_message([(parent, child, stamp * MILLISECOND, (*xyz, 0.0, 0.0, 0.0, w))])


def _graph(time: int, topic: str, *ids: str, mismatch: str = "") -> Sent:
    listed = (Publisher(id, f"/{id}", mismatch if id == "rival" else "") for id in ids)
    return Sent(time, time, Publishers(topic, tuple(listed)))


def driver(story: Story, frame: str, chance: random.Random) -> Iterator[Sent]:
    """Yield one moving frame's transforms, for ever, in the order in which they are sent."""
    period, parent = story.drivers[frame], _PARENTS[frame]
    lead = story.localiser_lead if frame == "odom" else 0
    time, last_arrival, told = chance.randrange(period), 0, 0.0
    while True:
        time += period + chance.randint(-period // 8, period // 8)
        faults = story.active(frame, time)
        size = {kind: fault.size for kind, fault in faults.items()}
        clock = story.active("clock", time)
        if "dead" in size or "crashed" in clock or chance.random() < size.get("dropped", 0):
            continue
        if "restarted" in faults and time < faults["restarted"].start + 200:
            continue
        read_at = faults["frozen"].start if "frozen" in faults else time
        skew = LONGEST_LEAD * size.get("ahead", 0) - 1000 * size.get("behind", 0)
        stamp, place = story.clock(read_at) + lead + round(skew), story.place(frame, read_at)
        data = _transform(parent, frame, stamp, place + chance.gauss(0, story.noise))
        pause = clock.get("reset and paused")
        if pause and time > pause.start + 2 * period and abs(place - told) < 0.1:
            continue  # a paused simulator says only what has changed
        told = place
        shows: tuple[str, float] | None = frame, place
        if chance.random() < size.get("damaged", 0):
            data, shows = data[: chance.randrange(len(data))], None
        elif "invalid" in size:
            data, shows = _transform(parent, frame, stamp, 0.0, chance.choice([0, 2, np.nan])), None

        arrival = time + chance.randint(0, 20) + round(900 * size.get("delayed", 0))
        arrival = last_arrival = max(arrival, last_arrival)
        arrival += round(chance.uniform(0, 300 * size.get("reordered", 0)))
        if reset := story.active("clock", time + period).get("reset and paused"):
            arrival += 500 * (time < reset.start)  # the last one from before comes late
        restarts = sum(f.kind == "restarted" and f.start <= time for f in story.faults)
        message = Message("/tf", data, f"{frame}{restarts}")
        yield Sent(arrival, time, message, shows)
        if "repeated" in size:
            yield Sent(arrival + round(600 * size["repeated"]), time, message, shows)
        if "rival" in size:  # it says that the frame is well out of the way, sooner or later
            stamp = story.clock(time + round(60 * size["rival"]) - 30) + lead
            data = _transform(parent, frame, stamp, 0.4 if frame == "cart" else -0.4)
            yield Sent(arrival + 1, time, Message("/tf", data, "rival"))


@cache
def _urdf(reach: float) -> bytes:
    def link(name: str, size: str, xyz: str) -> str:
        shape = f'<origin xyz="{xyz}"/><geometry><box size="{size}"/></geometry>'
        return f'<link name="{name}"><collision>{shape}</collision></link>'

    def joint(parent: str, child: str, kind: str) -> str:
        ends = f'<parent link="{parent}"/><child link="{child}"/>'
        return f'<joint name="{child}" type="{kind}">{ends}</joint>'

    return string_message(
        '<robot name="slider"><link name="base"/><link name="mount"/>'
        + link("arm", f"{0.2 + 2 * reach} 0.2 0.2", f"{reach} 0 0")
        + link("finger", "0.02 0.02 0.02", "0 0 0.5")
        + joint("base", "mount", "fixed")
        + joint("mount", "arm", "fixed")
        + joint("arm", "finger", "fixed")
        + "</robot>"
    )


def latched(story: Story, target: str) -> Iterator[Sent]:
    """Yield the robot's description or the static transforms, at the start and on each change."""
    topic, what = ("/tf_static", "mount") if target == "static" else ("robot_description", "reach")
    still = [(_PARENTS[f], f) for f in ("odom", "finger") if f not in story.drivers]

    def message(place: float, publisher: str) -> Message:
        rows = [(*pair, 0, (0.0, 0, 0, 0, 0, 0, 1)) for pair in still]
        rows.append(("base", "mount", 0, (place, 0, 0, 0, 0, 0, 1)))
        data = tf_message(rows) if target == "static" else _urdf(place)
        return Message(topic, data, publisher)

    changes = [time for v in story.visits if v.what == what for time in (v.start, v.end)]
    sent = [_graph(0, topic, "own")]
    for fault in (fault for fault in story.faults if fault.target == target):
        if fault.kind != "rival":
            changes.append(fault.end + 1)  # the user repeats it
        else:
            sent.append(_graph(fault.start, topic, "own", "rival"))
            sent.append(Sent(fault.start, fault.start, message(-0.05, "rival")))
            sent.append(_graph(fault.end, topic, "own"))
    for time in [0, *changes]:
        item = message(story.place(what, time), "own")
        if "damaged" in story.active(target, time):
            item = item._replace(data=item.data[:20])
        sent.append(Sent(time, time, item))
    return iter(sorted(sent, key=lambda one: one.time))


@cache
def _stream_points() -> np.ndarray:
    box = Mesh.box(1)
    return box.vertices[box.faces].reshape(-1, 3)


def _crate(story: Story, time: int, place: float) -> Marker:
    """A moved crate is a change of pose for a cube or a file, and of geometry for a stream."""
    marker = Marker("crate", 0, "map", pose=(0.0, 3.0 + place, 0.0, 0.0, 0.0, 0.0, 1.0))
    if story.crate == "file":
        scale = (4.0, 4.0, 4.0) if place else (2.0, 2.0, 2.0)
        ring = str(DATA / "ring.stl")
        pose = (0.6, *marker.pose[1:])
        return marker._replace(kind=Kind.MESH_RESOURCE, mesh_resource=ring, scale=scale, pose=pose)
    if story.crate == "stream":
        points = _stream_points() + np.array([time * 1e-6, 3.0 + place, 0])
        return Marker("crate", 0, "map", Kind.TRIANGLE_LIST, points=points)
    return marker


def perception(story: Story, chance: random.Random) -> Iterator[Sent]:
    """Yield the obstacles' markers for ever: changes and signs of life, and now and then all."""
    topic, own = "~/obstacles", "own"
    yield _graph(0, topic, "own")
    time, last_arrival, told, lost, rival_listed = WARM_UP - 200, 0, None, False, False
    while True:
        time += MARKER_PERIOD
        faults, place = story.active("obstacles", time), story.place("crate", time)
        afresh = told is None or (time > CALM and time % 200 == 100)
        sent = [Marker("", 0, "", action=Action.DELETEALL)] * afresh
        if afresh or place != told or story.crate == "stream" or "rival" in faults:
            sent.append(_crate(story, time, place))
        if afresh and story.sighting:
            seen = (SIGHTING - story.place("base", time), 0.0, 0.0, 0.0, 0.0, 0.0, 1.0)
            stamp = story.clock(time) * MILLISECOND
            sent.append(Marker("seen", 0, "base", pose=seen, stamp=stamp))
        changed, told = place != told, place
        if "invalid" in faults:
            sent = [marker._replace(scale=(0.0, 0.0, 0.0)) for marker in sent]
        data = markers.encode(sent)

        delay = faults["delayed"].size * LONGEST_MARKER_DELAY if "delayed" in faults else 0
        arrival = last_arrival = max(time + round(delay), last_arrival)
        if not sent and not faults and not lost and not rival_listed:
            continue  # a sign of life matters only where it shows a gap
        if rival_listed != ("mismatched" in faults or "rival" in faults):
            rival_listed = not rival_listed
            mismatch = "is unheard" * ("mismatched" in faults)
            yield _graph(time, topic, *["own", "rival"][: 1 + rival_listed], mismatch=mismatch)
        if "mismatched" in faults or ("dropped" in faults and not lost and chance.random() < 0.8):
            # The next message shows the gap; what a rival sends leaves none.
            lost = "mismatched" not in faults
            continue
        if lost:
            lost = False
            yield Sent(arrival, time, Loss(topic, "", own))
        if "burst" in faults and changed:
            count = 800 + round(300 * faults["burst"].size)
            yield from [Sent(arrival, time, Message(topic, _NO_MARKERS, own))] * count
        message = Message(topic, data[:6] if "damaged" in faults else data, own)
        yield Sent(arrival, time, message, ("crate", place) if changed else None)
        if "rival" in faults:
            other = _crate(story, time, 1.0)
            other = other._replace(action=Action.DELETE) if faults["rival"].size < 0.5 else other
            yield Sent(arrival, time, Message(topic, markers.encode([other]), "rival"))
