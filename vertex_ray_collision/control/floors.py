"""Sets up the floors of an arm. The kernel keeps them, in control/floors.hpp."""

from collections import Counter
from typing import TypeAlias

from ..kernel._native import FloorPolicy
from ..scene.snapshot import Snapshot
from ..values import Bools
from .jacobians import levers

Pair: TypeAlias = tuple[str, str]

_SAMPLES, _FEWEST_SAMPLES = 200, 4  # configurations in which gaps are looked at


def floors_for(scene: Snapshot, margin: float, is_movable: Bools) -> FloorPolicy:
    """Returns those of a robot that has not been near anything yet."""
    assert scene.robot is not None
    return FloorPolicy(margin, is_movable, levers(scene.robot), _tight_pairs(scene, margin))


def _tight_pairs(scene: Snapshot, margin: float) -> set[Pair]:
    """Returns the pairs of links that are more often within the margin than in contact.

    Links that can run into each other pass through the margin on the way to far deeper places.
    """
    assert scene.robot is not None
    near, touching = Counter[Pair](), Counter[Pair]()
    for q in scene.robot.random_configurations(_SAMPLES, seed=0):
        found = scene.distances(q, margin, obstacle_pairs=False, depths=False, beyond_padding=True)
        for pair, is_apart in zip(found.names, found.distances > found.paddings, strict=True):
            (near if is_apart else touching)[pair] += 1
    links, part_of = scene.robot.description.links, scene.robot.part_of
    return {
        pair
        for pair, count in near.items()
        if count >= max(2 * touching[pair], _FEWEST_SAMPLES)
        and all(name in links for name in pair)
        and part_of(pair[0]) == part_of(pair[1])
    }
