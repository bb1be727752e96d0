"""The monitor's safeguards against a wrong "clear", each with a way to take it out."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Any
from unittest.mock import patch

from vertex_ray_collision.answers import monitor, observation
from vertex_ray_collision.inputs import clock, description, discovery, transforms
from vertex_ray_collision.inputs.change_stream import ChangeStream
from vertex_ray_collision.inputs.latched_stream import LatchedStream
from vertex_ray_collision.inputs.markers import disputes, obstacles, pins, source
from vertex_ray_collision.inputs.sensors import frames
from vertex_ray_collision.moveit import follow, own, updates
from vertex_ray_collision.tf import buffer, flips, history, lookup
from vertex_ray_collision.world.cause import Doubt


def _gives(value: Any) -> Callable[..., Any]:
    return lambda *_, **__: value


def _never_stale(self: Any, now: int, *_: Any, real: Any = lookup.Lookup.locate) -> Any:
    located = real(self, now, 10**15)
    self.oldest_age = 0
    return located


def _by_stamp_alone(self: history.History, stamp: int) -> bool:
    return not self.stamps or stamp >= self.stamps[-1]


def _no_causes(owner: type, kind: Doubt) -> tuple[Any, str, Any]:
    real = owner.causes  # type: ignore[attr-defined]
    return owner, "causes", lambda self: [c for c in real(self) if c.kind is not kind]


def _no_stamp_fault(words: str) -> tuple[Any, str, Any]:
    real = buffer.Buffer._stamp_fault
    return buffer.Buffer, "_stamp_fault", lambda *a: "" if words in real(*a) else real(*a)


def _last_only(self: LatchedStream) -> list[Any]:
    return list(self._held.values())[-1:]


def _no_late_check() -> tuple[Any, str, Any]:
    return monitor.Monitor, "check", monitor.Monitor._check


def _no_causes_for_the_guard() -> tuple[Any, str, Any]:
    real = observation.observation_of
    return (
        observation,
        "observation_of",
        lambda verdict, options: real(replace(verdict, causes=[]), options),
    )


def _first_answer_counts() -> tuple[Any, str, Any]:
    real = follow.FollowedScene._take
    return follow.FollowedScene, "_take", lambda self, asked, scenes: real(self, asked, scenes[:1])


# What to replace, by what it protects against.
_OF_TF: dict[str, tuple[Any, str, Any]] = {
    "stale frames": (lookup.Lookup, "locate", _never_stale),
    "the newest view": (lookup.Lookup, "newest", _gives(None)),
    "stamps that were ahead": (history.History, "is_superseded_by", _by_stamp_alone),
    "invalid transforms": (buffer, "faults_of", _gives([])),
    "transforms from before a jump": _no_stamp_fault("jumped back"),
    "forgetting frames after a jump": (buffer.Buffer, "forget_moving", _gives(None)),
    "a silent clock": (clock.ClockSource, "update", _gives(())),
    "frames that flip": (flips.Flips, "_held_places", _gives([])),
    "rivals on /tf_static": (transforms.StaticTransformSource, "update", _gives(())),
    "latched messages that stand": (LatchedStream, "standing", property(_last_only)),
    "unreadable static transforms": (transforms.StaticTransformSource, "causes", _gives([])),
    "unreadable transforms": (transforms.TransformSource, "lose", _gives(None)),
    "rival descriptions": _no_causes(description.DescriptionSource, Doubt.AMBIGUOUS),
    "an unreadable description": (description.DescriptionSource, "lose", _gives(None)),
    "a robot that is loading": _no_causes(description.DescriptionSource, Doubt.LOADING),
    "a robot that failed to load": _no_causes(description.DescriptionSource, Doubt.REFUSED),
    "gaps in the numbers": (ChangeStream, "_look_for_gap", _gives(())),
    "lost markers": (source.MarkerSource, "lose", _gives(None)),
    "unreadable markers": _no_causes(source.MarkerSource, Doubt.LOST),
    "waiting markers": _no_causes(source.MarkerSource, Doubt.LOADING),
    "a publisher that cannot be heard": (ChangeStream, "mismatch", ""),
    "rival markers": (disputes.Disputes, "hear", _gives(None)),
    "markers missed in a stall": (ChangeStream, "update", _gives(())),
    "refused markers": _no_causes(obstacles.Obstacles, Doubt.REFUSED),
    "markers that are loading": _no_causes(obstacles.Obstacles, Doubt.LOADING),
    "pinning stamped markers": (pins.Pins, "_anchor_of", _gives("")),
    "discovery": (discovery.Discovery, "causes", _gives([])),
    "a check that outlasts its poses": _no_late_check(),
}
# By the part of the simulation that must notice.
SAFEGUARDS: dict[str, dict[str, tuple[Any, str, Any]]] = {
    "tf": _OF_TF,
    "follow": {
        "lost diffs": (follow.FollowedScene, "lose", _gives(None)),
        "diffs that overtake an answer": (follow.FollowedScene, "keep_after", _gives(2**63)),
        "fetching the objects again": (follow, "_MOST_TRIANGLES", -1),
        "Servo's scene": _first_answer_counts(),
    },
    "own": {
        "lost objects": (own.OwnScene, "lose", _gives(None)),
        "a missed start": (own.OwnScene, "start_late", _gives(None)),
        "the order of sending": (own.OwnScene, "keep_after", _gives(2**63)),
        "messages that are being read": (updates.Updates, "is_late", False),
    },
    "sensors": {
        "stale frames": (frames.FrameQueue, "is_fresh", _gives(True)),
        "rival sensors": (frames.FrameQueue, "_note_sender", _gives(None)),
        "unnamed rival sensors": (frames.FrameQueue, "_note_unnamed_sender", _gives(None)),
    },
    "guard": {
        "standing while the scene is unknown": _no_causes_for_the_guard(),
        "a wall that was lost": (source.MarkerSource, "lose", _gives(None)),
    },
}


def without(part: str, name: str) -> AbstractContextManager[Any]:
    """Return a context in which the monitor lacks one safeguard."""
    return patch.object(*SAFEGUARDS[part][name])
