"""Bags of a 0.1 m cube `probe` before a wall, whose near face is at x = 0.95, and their replays."""

import json
from pathlib import Path
from typing import NamedTuple

import yaml

from . import at, probe_scene
from .programs import run_cli

NODE = "/vertex_ray_collision"
HIT = [(1.0, 1.2)]  # the spans of the usual collision


class Result(NamedTuple):
    status: int
    found: dict
    errors: str

    def spans(self, state, words=""):
        """The start and end of each event of that state whose names or reason have the words."""
        assert self.found, self.errors
        events = (event for event in self.found["events"] if event["state"] == state)
        return [
            (round(event["start"], 6), round(event["end"], 6))
            for event in events
            if words in (event.get("reason") or " ".join(event["names"]))
        ]


def replay(*arguments, parameters=None, bag="bag"):
    """Runs the command with the probe's parameters, or these; with False, without any."""
    if parameters is not False:
        given = probe_scene() if parameters is None else parameters
        Path("cell.yaml").write_text(yaml.safe_dump({"/**": {"ros__parameters": given}}))
        arguments += ("--params", "cell.yaml")
    status, out, errors = run_cli("replay", bag, "--json", *arguments)
    return Result(status, json.loads(out or "{}"), errors)


def probe_at(x):
    return lambda _: {"probe": ("world", at(x))}


def touching(*spans):
    """The probe is 5 mm deep in the wall during these spans of time, and else 5 mm before it."""

    def frames(seconds):
        inside = any(start <= seconds + 1e-9 < end for start, end in spans)
        return {"probe": ("world", at(0.905 if inside else 0.895))}

    return frames


def assert_only_the_hit(result):
    assert (result.spans("collision"), result.spans("unknown")) == (HIT, []), result
