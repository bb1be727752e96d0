"""The monitor's safeguards against a wrong "clear", each with a way to take it out."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any
from unittest.mock import patch

from vertex_ray_collision.inputs import clock, description, discovery, transforms
from vertex_ray_collision.inputs.holds import Holds
from vertex_ray_collision.inputs.markers import disputes, obstacles, pins, source
from vertex_ray_collision.monitor import monitor
from vertex_ray_collision.tf import buffer, conflicts, history, lookup


def _gives(value: Any) -> Callable[..., Any]:
    return lambda *_, **__: value


def _never_stale(self: Any, now: int, _: int, real: Any = lookup.Lookup.locate) -> Any:
    located = real(self, now, 10**15)
    self.oldest_age = 0
    return located


def _by_stamp_alone(self: history.History, stamp: int) -> bool:
    return not self.stamps or stamp >= self.stamps[-1]


def _no_causes_about(owner: type, words: str) -> tuple[Any, str, Any]:
    real = owner.causes  # type: ignore[attr-defined]
    return owner, "causes", lambda self: [c for c in real(self) if words not in c.reason]


def _no_stamp_fault(words: str) -> tuple[Any, str, Any]:
    real = buffer.Buffer._stamp_fault
    return buffer.Buffer, "_stamp_fault", lambda *a: "" if words in real(*a) else real(*a)


# What to replace, by what it protects against.
SAFEGUARDS: dict[str, tuple[Any, str, Any]] = {
    "stale frames": (lookup.Lookup, "locate", _never_stale),
    "the newest view": (lookup.Lookup, "newest", _gives(None)),
    "stamps that were ahead": (history.History, "is_superseded_by", _by_stamp_alone),
    "invalid transforms": (buffer, "faults_of", _gives([])),
    "transforms from before a jump": _no_stamp_fault("jumped back"),
    "forgetting frames after a jump": (buffer.Buffer, "forget_moving", _gives(None)),
    "a silent clock": (clock.ClockSource, "update", _gives(None)),
    "rivals on /tf": (conflicts.MovingConflicts, "find", _gives([])),
    "unnamed rivals on /tf": (conflicts.MovingConflicts, "_repeated", _gives([])),
    "rivals on /tf_static": (conflicts.StaticConflicts, "find", _gives(None)),
    "holding a dispute": (Holds, "is_held", _gives(False)),
    "unreadable transforms": (transforms.TransformSource, "lose", _gives(None)),
    "rival descriptions": _no_causes_about(description.DescriptionSource, "different robots"),
    "an unreadable description": (description.DescriptionSource, "lose", _gives(None)),
    "a robot that is loading": _no_causes_about(description.DescriptionSource, "still loading"),
    "a robot that failed to load": _no_causes_about(description.DescriptionSource, "refused"),
    "lost markers": (source.MarkerSource, "lose", _gives(None)),
    "unreadable markers": _no_causes_about(source.MarkerSource, "could not be read"),
    "waiting markers": _no_causes_about(source.MarkerSource, "still waiting"),
    "a publisher that cannot be heard": (source.MarkerSource, "_mismatch", _gives("")),
    "rival markers": (disputes.Disputes, "note", _gives(None)),
    "markers missed in a stall": (source.MarkerSource, "_notice_stall", _gives(None)),
    "refused markers": _no_causes_about(obstacles.Obstacles, "refused"),
    "markers that are loading": _no_causes_about(obstacles.Obstacles, "still loading"),
    "pinning stamped markers": (pins.Pins, "_anchor_of", _gives("")),
    "discovery": (discovery.Discovery, "causes", _gives([])),
    "a check that outlasts its poses": (monitor, "replace", lambda verdict, **_: verdict),
}


def without(name: str) -> AbstractContextManager[Any]:
    """Return a context in which the monitor lacks one safeguard."""
    return patch.object(*SAFEGUARDS[name])
