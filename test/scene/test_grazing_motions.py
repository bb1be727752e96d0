"""Each pair's padding is set just above, then just below, the least distance on its way.

A bound on speed or acceleration that is too low lets the first through; a loose proof refuses the
second.
"""

import numpy as np
import pytest
from support import joint, link, random_pose, ring, urdf
from support.cells import random_scene

from vertex_ray_collision import Cloud, Robot, Scene

MARGIN = 1e-5


def scene_with_all_shapes(random):
    scene = random_scene(random)
    scene.add("ring", ring(0.2, 0.02), random_pose(random, 0.6))
    scene.add("points", Cloud(random.normal(size=(200, 3)) * 0.1, 0.005), random_pose(random, 0.8))
    scene.add("held points", Cloud(random.normal(size=(30, 3)) * 0.05), parent="l5")
    return scene


def closest_approach(scene, q0, q1):
    """The fraction and the distance, by sampling ever more densely around the least so far."""
    low, high = 0.0, 1.0
    for count in (200, 20, 20):
        fractions = np.linspace(low, high, count)
        distances = scene.clearances(q0 + fractions[:, None] * (q1 - q0), threads=1)
        least = distances.argmin()
        low, high = fractions[max(least - 1, 0)], fractions[min(least + 1, count - 1)]
    return fractions[least], distances[least]


def only(scene, pair):
    alone = scene.copy()
    alone.ignore("*", "*")
    alone.include(*pair)
    return alone


@pytest.mark.parametrize("seed", range(8))
def test_a_graze_is_found_and_a_near_miss_is_proved(seed, instruction_set):
    random = np.random.default_rng(seed)
    scene, grazes = scene_with_all_shapes(random), 0
    for index in random.choice(len(scene.pairs), 60):
        pair = scene.pairs[index]
        alone = only(scene, pair)
        q0 = random.uniform(-1.2, 1.2, len(scene.joints))
        q1 = q0 + random.normal(size=len(q0)) * random.choice([0.3, 1, 3])
        fraction, distance = closest_approach(alone, q0, q1)
        if distance < 0.005 or not 0 < fraction < 1:
            continue
        grazes += 1
        alone.pad(*pair, distance)
        motion = alone.check_motion(q0, q1, MARGIN)
        assert motion.colliding
        assert motion.fraction <= fraction
        assert alone.clearances([q0 + motion.fraction * (q1 - q0)])[0] <= distance + MARGIN + 1e-9
        assert alone.check_motions([q0], [q1], margin=MARGIN)[0]
        alone.pad(*pair, distance - 2 * MARGIN)
        if motion := alone.check_motion(q0, q1, MARGIN):  # a second dip, between the samples
            assert (
                alone.clearances([q0 + motion.fraction * (q1 - q0)])[0] <= distance - 0.9 * MARGIN
            )
    assert grazes >= 3


@pytest.mark.parametrize("spindle_first", [True, False])
def test_a_spindle_of_many_turns_is_followed_up_to_a_large_link(spindle_first, instruction_set):
    """Its corners are 5 mm from its axis, and the table starts 7 mm from it."""
    spindle = link("spindle", '<box size="0.006 0.008 0.02"/>'), joint("bed", "spindle")
    table = (
        link("table", ('<box size="3 3 1"/>', "1.507 0 0")),
        joint("bed", "table", "prismatic", axis="-1 0 0"),
    )
    parts = (*spindle, *table) if spindle_first else (*table, *spindle)
    scene = Scene(Robot.load(urdf(link("bed"), *parts)))
    scene.include("spindle", "table")
    start = {"to_spindle": 0, "to_table": 0}
    assert not scene.check_motion(start, {"to_spindle": 3000, "to_table": 0.0019}, MARGIN)
    motion = scene.check_motion(start, {"to_spindle": 3000, "to_table": 0.004}, MARGIN)
    assert motion.fraction == pytest.approx(0.5, abs=0.004)
