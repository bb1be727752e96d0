"""Records real tf2's answers on seeded random trees, for the tests. With Debian's python3-tf2:

/usr/bin/python3 tools/record_tf2_answers.py > test/cases/tf2_answers.json
"""

import json
import random
from typing import Any

import genpy
import tf2_py
from geometry_msgs.msg import TransformStamped

MILLISECOND = 1_000_000
START = 100_000  # milliseconds


def random_transforms(rng: random.Random) -> list[dict[str, Any]]:
    """A forest with static and moving edges, uneven stamps out of order, and changes of parent."""
    sent = []
    for child in range(1, rng.randint(3, 9)):
        if rng.random() < 0.07:
            continue
        static, parent = rng.random() < 0.3, rng.randrange(child)
        span = rng.choice([1000] * 9 + [15_000])
        for time in sorted(rng.sample(range(span), 1 if static else rng.randint(1, 7))):
            parent = rng.randrange(child) if rng.random() < 0.08 else parent
            turn = [rng.gauss(0, 1) for _ in range(4)]
            length = sum(part**2 for part in turn) ** 0.5
            values = [rng.uniform(-2, 2) for _ in range(3)] + [part / length for part in turn]
            names = [rng.choice(["", "", "/"]) + f"f{index}" for index in (parent, child)]
            stamp = (START + 1000 - span + time) * MILLISECOND
            sent.append(
                {
                    "frames": names,
                    "stamp": stamp,
                    "static": static,
                    "values": [round(v, 9) for v in values],
                }
            )
    rng.shuffle(sent)
    return sent


def answers(sent: list[dict[str, Any]], rng: random.Random) -> list[dict[str, Any]]:
    buffer = tf2_py.BufferCore()
    for item in sent:
        message = TransformStamped()
        message.header.frame_id, message.child_frame_id = item["frames"]
        message.header.stamp = genpy.Time(nsecs=item["stamp"])
        shift, turn = message.transform.translation, message.transform.rotation
        shift.x, shift.y, shift.z, turn.x, turn.y, turn.z, turn.w = item["values"]
        (buffer.set_transform_static if item["static"] else buffer.set_transform)(message, "test")
    frames = sorted({name.lstrip("/") for item in sent for name in item["frames"]})
    found = []
    for _ in range(8 if frames else 0):
        fixed, frame = rng.sample(frames, 2)
        try:
            result = buffer.lookup_transform_core(fixed, frame, genpy.Time(0))
        except tf2_py.TransformException:
            found.append({"fixed": fixed, "frame": frame, "values": None})
            continue
        shift, turn = result.transform.translation, result.transform.rotation
        values = [round(v, 9) for v in (shift.x, shift.y, shift.z, turn.x, turn.y, turn.z, turn.w)]
        found.append(
            {
                "fixed": fixed,
                "frame": frame,
                "values": values,
                "stamp": result.header.stamp.to_nsec(),
            }
        )
    return found


def main() -> None:
    lines = []
    for seed in range(60):
        rng = random.Random(seed)
        sent = random_transforms(rng)
        lines.append(
            json.dumps({"sent": sent, "answers": answers(sent, rng)}, separators=(",", ":"))
        )
    print("[\n" + ",\n".join(lines) + "\n]")


if __name__ == "__main__":
    main()
