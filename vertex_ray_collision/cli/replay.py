"""`vertex-ray-collision replay`"""

import json
import sys
import tempfile
from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..answers.verdict import COLLISION, Verdict
from ..errors import VertexRayError, explain, listed
from ..settings import parameters, params_file
from ..wire.cdr import SECOND
from . import inputs

_CLOSEST_SHOWN = 5  # with an obstacle, and as many again within the robot
_BAR = "replaying {percentage:3.0f}%|{bar}| {n:.0f} of {total:.0f} s [{elapsed}<{remaining}]"


def run(options: Namespace) -> int:
    """0 for no collision, 1 for a collision."""
    try:
        from ..replay.bag import Bag
    except ImportError as error:
        raise VertexRayError(
            f"replay needs rosbags 0.11.9 or later ({explain(error)}); run `pip install -U rosbags`"
        ) from None
    from ..replay import routes
    from ..replay.curves import Curves
    from ..replay.replay import Replay
    from . import timeline

    if options.plot:
        timeline.require(options.plot)
    with tempfile.TemporaryDirectory() as scratch:
        bag = Bag(Path(options.bag), Path(scratch))
        recorded = routes.recorded_nodes(bag.topics)
        node = _node(options, recorded) or routes.node_beside_robot(bag.topics)
        settings = parameters.parse(_parameters(options, node))
        replay = Replay(bag, settings, node, _remaps(options), not options.params, options.what_if)
        curves = Curves(bag.start, bag.end)
        try:
            with _progress(bag.start, bag.end) as advance:
                findings = replay.run([advance, curves.record] if options.plot else [advance])
        finally:
            for warning in replay.warnings:
                print(f"warning: {warning}", file=sys.stderr)
    summary = findings.summary() | {"warnings": replay.warnings}
    print(json.dumps(summary, indent=2) if options.json else _text(summary))
    if options.plot:
        timeline.plot(options.plot, _headline(summary), summary, curves)
    return int(bool(findings.collisions))


def _node(options: Namespace, recorded: Sequence[str]) -> str | None:
    """Return the node's full name, if the user, the bag or the parameter file gives it."""
    if options.node:
        node = "/" + str(options.node).strip("/")
        if recorded and node not in recorded:
            raise VertexRayError(f"the bag has no node {node}; choose from {listed(recorded)}")
        return node
    if len(recorded) == 1:
        return recorded[0]
    named = inputs.node_named_in(Path(options.params)) if options.params else None
    if recorded and named not in recorded:
        raise VertexRayError(f"the bag has several nodes ({listed(recorded)}); choose with --node")
    return named


def _parameters(options: Namespace, node: str) -> dict[str, Any]:
    given: dict[str, Any] = {}
    if options.params:
        params_file.check_meant_for([Path(options.params)], node)
        given = params_file.read(Path(options.params), node)
    if options.urdf:
        given["robot_description"] = inputs.text_or_path(options.urdf)
    given = inputs.with_options(given, options)
    has_files = given.get("robot_description") or given.get("robot_description_semantic")
    if options.xacro_args and not has_files:
        raise VertexRayError(
            f"{options.xacro_args[0]} is for a xacro file, and none is given; parameters go into "
            "the file of --params, and topics are renamed with --remap"
        )
    return given


def _remaps(options: Namespace) -> dict[str, str]:
    remaps = dict(options.remap)
    if len(remaps) < len(options.remap):
        raise VertexRayError("--remap names one of the node's topics twice; each has one source")
    return remaps


@contextmanager
def _progress(start: int, end: int) -> Iterator[Callable[[Verdict, int], None]]:
    """Yield an observer of ticks that moves a bar on stderr, given tqdm and a long replay."""
    try:
        from tqdm import tqdm
    except ImportError:
        yield lambda _verdict, _time: None
        return

    interval = 0.2 if sys.stderr.isatty() else 2.0
    total = max((end - start) / SECOND, 1e-9)
    with tqdm(total=total, bar_format=_BAR, delay=0.5, mininterval=interval, leave=False) as bar:

        def advance(_: Verdict, time: int) -> None:
            if (step := (time - start) / SECOND - bar.n) > 0.1:
                bar.update(step)

        yield advance


def _headline(summary: dict[str, Any]) -> str:
    count = sum(event["state"] == COLLISION for event in summary["events"])
    duration, unknown = summary["duration"], summary["unknown_duration"]
    if count:
        line = f"collision: {count} in {duration:.3f} s"
    else:
        line = f"no collision in the {duration - unknown:.3f} s that could be checked"
    line += f"; unknown for {unknown:.3f} s" if unknown else ""
    line += "" if summary["had_obstacles"] else "; there was no obstacle"
    return line if summary["complete"] else f"{line}; the bag is cut short or damaged"


def _text(summary: dict[str, Any]) -> str:
    lines = [_headline(summary)]
    if summary["events"]:
        lines += ["", f"{'START (s)':>10} {'END (s)':>10}  EVENT"]
    for event in summary["events"]:
        what = " with ".join(event["names"]) if event["state"] == COLLISION else event["reason"]
        what += " (until the bag ends)" if event["ongoing"] else ""
        lines.append(f"{event['start']:10.3f} {event['end']:10.3f}  {event['state']}: {what}")
    for is_self, title in ((False, "CLOSEST TO AN OBSTACLE"), (True, "CLOSEST WITHIN THE ROBOT")):
        if rows := [row for row in summary["closest"] if row["is_self"] == is_self]:
            lines += ["", f"{'TIME (s)':>10} {'GAP (m)':>10}  {title}"]
        for row in rows[:_CLOSEST_SHOWN]:
            lines.append(
                f"{row['time']:10.3f} {row['distance']:10.4f}  {' and '.join(row['names'])}"
            )
        if (more := len(rows) - _CLOSEST_SHOWN) > 0:
            lines.append(f"{'':23}and {more} more, which --json lists")
    return "\n".join(lines)
