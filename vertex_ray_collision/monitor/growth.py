"""Keeps an obstacle with a `max_speed` checked while it is hidden, by growing it."""

from collections.abc import Mapping
from dataclasses import replace

from ..inputs.source import Context
from ..scene.pair_rules import PadRule, matches
from ..wire.cdr import SECOND


def grow_hidden(context: Context, stale_ages: Mapping[int, int]) -> None:
    """Pad each such obstacle by the way that it may have gone since it was last seen.

    Args:
        stale_ages: The age of each stale frame in nanoseconds, by its row in the scene's frames.
    """
    scene, settings = context.scene, context.settings
    growth: dict[str, float] = {}
    for given in settings.bodies:
        if given.max_speed is None or (body := scene.body_of(given.label)) is None:
            continue
        grown = given.max_speed * stale_ages.get(scene.row_of(body.name), 0) / SECOND
        if body.padding != given.padding + grown:
            scene.put(given.label, replace(body, padding=given.padding + grown))
        if grown:
            growth[body.name] = grown

    # A pair's own padding replaces that of its bodies, so it has to grow too.
    rules = []
    for rule in settings.rules if growth else ():
        if isinstance(rule, PadRule):
            padding = rule.padding + sum(growth.values())
            for own, other in (rule[:2], rule[1::-1]):
                rules += [PadRule(name, other, padding) for name in matches(own, growth)]
    scene.set_extra_rules(rules)
