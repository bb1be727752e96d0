"""`vertex-ray-collision replay`"""

import math
import tempfile
from argparse import Namespace
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..answers.verdict import COLLISION
from ..errors import VertexRayError, listed
from ..replay import routes
from ..replay.audit import Audit
from ..replay.bag import Bag
from ..replay.closest import Closest
from ..replay.curves import Curves
from ..replay.findings import Findings
from ..replay.player import Player
from ..settings import parameters, params_file
from ..wire.cdr import SECOND
from . import output, scene_options, timeline

_CLOSEST_SHOWN = 5  # with an obstacle, and as many again within the robot
_MOST_WARNINGS = 100
_BAR = "replaying {percentage:3.0f}%|{bar}| {n:.0f} of {total:.0f} s [{elapsed}<{remaining}]"


def run(options: Namespace) -> int:
    """Prints the findings, and returns 1 for a collision or 0 for none in all of the bag."""
    warnings: list[str] = []

    def warn(text: str) -> None:
        if len(warnings) < _MOST_WARNINGS and text not in warnings:
            warnings.append(text)

    if options.plot:
        output.require_plot(options.plot)
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(1, "closest") as worker:
        bag = Bag(Path(options.bag), Path(scratch))
        warnings += bag.warnings
        curves = Curves(bag.start, bag.end) if options.plot else None
        try:
            findings, audit = _play(options, bag, curves, worker, warn)
        finally:
            output.warn(warnings)
        summary = findings.summary() | {"warnings": warnings}
    if audit.has_checked or findings.collisions:
        output.report(summary, _text, options.json)
        if curves:
            timeline.plot(options.plot, _headline(summary), summary, curves)
    if findings.collisions:
        return 1
    audit.require_complete(findings)
    return 0


def _play(
    options: Namespace,
    bag: Bag,
    curves: Curves | None,
    worker: Executor,
    warn: Callable[[str], None],
) -> tuple[Findings, Audit]:
    node = _node(options, routes.recorded_nodes(bag.topics)) or routes.node_beside_robot(bag.topics)
    settings = parameters.parse(_parameters(options, node))
    router = routes.Router(bag.topics, node, _remaps(options), warn)
    if not options.params:
        settings = replace(settings, planning_scene=router.planning_scene())
    player = Player(bag, router, settings, warn)
    closest = Closest(
        settings.clearance_limit, player.monitor.context.tracker.counts_as_newest, worker
    )
    findings, audit = Findings(bag, closest), Audit(bag, player, node, options.what_if)
    duration = max((bag.end - bag.start) / SECOND, 1e-9)
    with output.progress(duration, bar_format=_BAR) as advance_to:
        for time, verdict in player.verdicts():
            findings.record(verdict, time)
            audit.record(verdict, time)
            if curves:
                curves.record(verdict, time)
            advance_to((time - bag.start) / SECOND)
    if closest.limit < math.inf:
        warn("the scene is so large that only pairs within clearance_limit are listed")
    for text in audit.warnings(findings):
        warn(text)
    return findings, audit


def _node(options: Namespace, recorded: Sequence[str]) -> str | None:
    """Return the node's full name, if the user, the bag or the parameter file gives it."""
    if options.node:
        node = "/" + str(options.node).strip("/")
        if recorded and node not in recorded:
            raise VertexRayError(f"the bag has no node {node}; choose from {listed(recorded)}")
        return node
    if len(recorded) == 1:
        return recorded[0]
    named = params_file.node_named_in(Path(options.params)) if options.params else None
    if recorded and named not in recorded:
        raise VertexRayError(f"the bag has several nodes ({listed(recorded)}); choose with --node")
    usual = f"/{params_file.NODE_NAME}"
    if not named and options.params and params_file.read(Path(options.params), usual).get("robots"):
        return usual  # it is in no robot's namespace
    return named


def _parameters(options: Namespace, node: str) -> dict[str, Any]:
    given: dict[str, Any] = {}
    if options.params:
        params_file.check_meant_for([Path(options.params)], node)
        given = params_file.read(Path(options.params), node)
    if options.urdf:
        given["robot_description"] = scene_options.text_or_path(options.urdf)
    given = scene_options.with_options(given, options)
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


def _text(summary: dict[str, Any]) -> list[str]:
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
    return lines
