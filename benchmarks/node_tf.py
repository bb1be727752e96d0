"""The node under TF of many shapes: Talos from robot_description, one wall, checks at 100 Hz."""

import argparse
import random
import re
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from std_msgs.msg import String
from tf2_msgs.msg import TFMessage

from tools.monitor_rig import Transform, joint_frames, stamped, tf_message
from tools.rig import LATCHED, Rig
from vertex_ray_collision.geometry.poses import IDENTITY
from vertex_ray_collision.wire.cdr import SECOND

from . import robots, workload
from .node_traffic import CHECK_RATE, MARK, stamp_bytes, watch_flags
from .reporting import publish

_RATE = 1000  # messages a second
_STEPS = 20  # poses, there and back
_WALL = {"box": [0.1, 4.0, 4.0], "frame": "world", "xyz": [2.0, 0.0, 0.0]}
_chance = random.Random(0)


def _shuffled(frames: list[Transform], _: int) -> list[Transform]:
    return _chance.sample(frames, len(frames))


def _subset(frames: list[Transform], _: int) -> list[Transform]:
    return _chance.sample(frames, _chance.randint(1, len(frames)))


class Case(NamedTuple):
    """`choose` makes a message of all frames and its number. `spread` parts their stamps, in ns."""

    label: str
    choose: Callable[[list[Transform], int], list[Transform]]
    frames: int = 60
    publishers: int = 1
    spread: int = 0
    variants: int = 600  # messages, which are sent round and round


CASES = [
    Case("60, one a message", lambda frames, number: [frames[number % 60]]),
    Case("60, from three publishers", lambda frames, number: frames[number % 3 :: 3], publishers=3),
    Case("60, each with its own stamp", _shuffled, spread=1000),
    Case("600, shuffled", _shuffled, 600, variants=100),
    Case("600, random subsets", _subset, 600, variants=100),
]


class Sway:
    """Talos's frames while it sways a little about a clear pose."""

    def __init__(self) -> None:
        work = workload.make("Talos", 200)
        robot, scene = work.robot, work.scene()
        self.always = work.always
        way = 0.0005 * np.abs(np.arange(_STEPS) - _STEPS / 2)[:, None]
        start = next(q for q in work.qs if not scene.check_configurations(q + way).any())
        root = {robot.root: ("world", IDENTITY)}
        self.steps = [stamped(root | joint_frames(robot, q), MARK) for q in start + way]

    def messages(self, case: Case) -> list[tuple[np.ndarray, np.ndarray]]:
        """Return each message as 32-bit words, with the places of its stamps."""
        still, mark = (0, 0, 0, 0, 0, 0, 1), re.escape(stamp_bytes(MARK))
        others = [("world", f"tag_{i}", MARK, still) for i in range(case.frames - 60)]
        made = []
        for number in range(case.variants):
            data = tf_message(case.choose(self.steps[number % _STEPS] + others, number))
            places = [found.start() // 4 for found in re.finditer(mark, data)]
            made.append((np.frombuffer(data, "<u4").copy(), np.array(places)))
        return made


def raw_publishers(rig: Rig, sway: Sway, case: Case) -> Callable[[int], None]:
    """Return what sends a case's messages as bytes, which Python could not make at that rate."""
    messages = sway.messages(case)
    publishers = [rig.tf, *(rig.publisher(TFMessage, "tf") for _ in range(case.publishers - 1))]

    def send(number: int) -> None:
        words, places = messages[number % len(messages)]
        stamps = rig.now() - case.spread * np.arange(len(places))
        words[places], words[places + 1] = np.divmod(stamps, SECOND)
        publishers[number % len(publishers)].publish(words.tobytes())

    return send


def stream(rig: Rig, send: Callable[[int], None], seconds: float) -> None:
    start, count = time.perf_counter(), 0
    while time.perf_counter() < start + seconds:
        send(count)
        count += 1
        if count % 2 == 0:
            rig.wait(2e-5)
        time.sleep(max(start + count / _RATE - time.perf_counter(), 0))


def measure(sway: Sway, case: Case, seconds: float) -> list[Any]:
    """Return the row of one case, on a node of its own."""
    with Rig() as rig:
        node = rig.launch(
            {
                "rate": CHECK_RATE,
                "package_paths": [str(robots.SHARE)],
                "obstacles": {"wall": _WALL},
                "ignore_pairs": [" ".join(pair) for pair in sway.always],
            }
        )
        description = rig.node.create_publisher(String, "robot_description", LATCHED)
        description.publish(String(data=robots.URDFS["Talos"].read_text()))
        flags = watch_flags(rig)
        rig.until(lambda: flags)
        send = raw_publishers(rig, sway, case)
        rig.wait(1)
        stream(rig, send, 2)
        count, (used, _) = len(flags), node.usage()
        stream(rig, send, seconds)
        share = (node.usage()[0] - used) / seconds
    states = [state for _, state in flags[count:]]
    return [
        case.label,
        f"{len(states) / seconds:.0f}",
        f"{1 - np.mean(states):.0%}",
        f"{share:.0%}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=3)
    parser.add_argument("--rows", type=int, nargs="+", help="only these, counted from 0")
    options, sway = parser.parse_args(), Sway()
    rows = [measure(sway, CASES[i], options.seconds) for i in options.rows or range(len(CASES))]
    publish("node_tf", ["Frames, at 1 kHz", "Checks a second", "Clear", "Share of a core"], rows)


if __name__ == "__main__":
    main()
