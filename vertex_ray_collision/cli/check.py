"""`vertex-ray-collision check`"""

import json
import math
import sys
from argparse import Namespace
from dataclasses import replace
from typing import Any

import numpy as np

from ..errors import VertexRayError
from ..monitor.arrangement import Arrangement
from ..monitor.verdict import Observation, Verdict
from ..scene.layout import Snapshot
from ..values import Floats
from . import inputs


def run(options: Namespace) -> int:
    """0 for clear, 1 for a collision."""
    loaded = inputs.load(options)
    for warning in loaded.warnings:
        print(f"warning: {warning}", file=sys.stderr)
    if not loaded.arrangement.layout.checked.any():
        raise VertexRayError("no pair would be checked; add a mesh or obstacles, or run `inspect`")
    frames = inputs.frame_poses(options, loaded)
    verdict = verdict_at(loaded.arrangement, frames)
    if options.plot:
        from .plot import plot

        plot(options.plot, verdict, replace(loaded.settings, clearance_limit=math.inf), frames)
    summary = _summary(verdict)
    print(json.dumps(summary, indent=2) if options.json else _text(summary))
    return int(summary["colliding"])


def verdict_at(arrangement: Arrangement, frames: dict[str, Floats]) -> Verdict:
    """What the node would find with its frames at these poses."""
    poses = np.array([frames[anchor.frame] for anchor in arrangement.anchors]) @ arrangement.offsets
    snapshot = Snapshot(arrangement.layout, poses)
    seen = Observation(0, arrangement, snapshot, [])
    return Verdict(0, [], seen, snapshot.contacts(), nearest=snapshot.nearest(None, math.inf, 1))


def _summary(verdict: Verdict) -> dict[str, Any]:
    assert verdict.seen
    nearest = verdict.nearest[0]
    assert nearest.points is not None
    return {
        "state": verdict.state,
        "colliding": bool(verdict.contacts),
        "pairs_checked": int(verdict.seen.snapshot.layout.checked.sum()),
        "contacts": [{"names": c.names, "hits": len(c.hits)} for c in verdict.contacts],
        "clearance": {
            "distance": 0.0 if verdict.contacts else nearest.distance,
            "names": nearest.names,
            "points": nearest.points.tolist(),
        },
    }


def _text(summary: dict[str, Any]) -> str:
    lines = [summary["state"]]
    lines += ["  {} {} ({} hits)".format(*c["names"], c["hits"]) for c in summary["contacts"]]
    clearance = summary["clearance"]
    between = "" if summary["colliding"] else " between {} and {}".format(*clearance["names"])
    lines.append(f"clearance: {clearance['distance']:.6f} m{between}")
    return "\n".join([*lines, f"pairs checked: {summary['pairs_checked']}"])
