"""`vertex-ray-collision check`"""

import math
from argparse import Namespace
from dataclasses import replace
from typing import Any

from ..answers.verdict import Verdict, check_at
from ..errors import VertexRayError
from . import output, pose_options, scene_options
from .plot import plot

_DEPTH_SECONDS = 10.0


def run(options: Namespace) -> int:
    """Prints the verdict, and returns 0 for clear or 1 for a collision."""
    if options.plot:
        output.require_plot(options.plot)
    loaded = scene_options.load(options)
    try:
        if not loaded.scene.builder.snapshot().pair_count:
            raise VertexRayError(
                "no pair would be checked; add a mesh or obstacles, or run `inspect`"
            )
        frames = pose_options.frame_poses(options, loaded.scene, loaded.warnings.extend)
    finally:
        output.warn(loaded.warnings)
    verdict = check_at(loaded.scene, frames)
    if verdict.causes:
        raise VertexRayError(str(verdict.causes[0]))
    if options.plot:
        plot(options.plot, verdict, replace(loaded.settings, clearance_limit=math.inf), frames)
    summary = _summary(verdict)
    output.report(summary, _text, options.json)
    return int(summary["colliding"])


def _summary(verdict: Verdict) -> dict[str, Any]:
    assert verdict.snapshot
    nearest = verdict.snapshot.clearance(None, math.inf)
    if nearest.points is None:
        raise VertexRayError(
            "only sensors would be checked, and they have no points; add obstacles"
        )
    depths = _depths(verdict)
    return {
        "state": verdict.state,
        "colliding": bool(verdict.contacts),
        "pairs_checked": verdict.snapshot.pair_count,
        "contacts": [
            {"names": c.names, "hits": len(c.hits), "depth": depths.get(c.names)}
            for c in verdict.contacts
        ],
        "clearance": {
            "distance": 0.0 if verdict.contacts else nearest.distance,
            "names": nearest.names,
            "points": nearest.points.tolist(),
        },
    }


def _depths(verdict: Verdict) -> dict[tuple[str, str], float]:
    """How deep each colliding pair overlaps. It is empty if measuring takes too long."""
    if not verdict.contacts:
        return {}
    assert verdict.snapshot
    try:
        overlaps = verdict.snapshot.distances(None, 0.0, timeout=_DEPTH_SECONDS)
    except VertexRayError as error:
        output.warn([f"the depth was not measured: {error}"])
        return {}
    signed = dict(zip(map(frozenset, overlaps.names), overlaps.distances.tolist(), strict=True))
    return {c.names: abs(signed.get(frozenset(c.names), 0.0)) for c in verdict.contacts}


def _text(summary: dict[str, Any]) -> list[str]:
    lines = [summary["state"]]
    lines += ["  {} {} ({} hits)".format(*c["names"], c["hits"]) for c in summary["contacts"]]
    clearance = summary["clearance"]
    between = "" if summary["colliding"] else " between {} and {}".format(*clearance["names"])
    lines.append(f"clearance: {clearance['distance']:.6f} m{between}")
    for contact in summary["contacts"]:
        if depth := contact["depth"]:
            lines.append("depth: {:.6f} m between {} and {}".format(depth, *contact["names"]))
    return [*lines, f"pairs checked: {summary['pairs_checked']}"]
