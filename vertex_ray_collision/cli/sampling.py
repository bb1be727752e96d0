"""How often the pairs of a robot collide, over random configurations."""

from collections import Counter

from ..robot.robot import Robot
from ..scene.scene import Scene
from . import output

ALWAYS = 0.95  # of the samples, as in MoveIt's Setup Assistant


def collision_shares(
    scene: Scene, robot: Robot, samples: int, seed: int
) -> dict[tuple[str, str], float]:
    """Returns the share of the samples in which each checked pair collides."""
    collisions = Counter[tuple[str, str]]()
    with output.progress(samples, desc="sampling", unit=" poses") as advance_to:
        for done, q in enumerate(robot.random_configurations(samples, seed), start=1):
            collisions.update(contact.names for contact in scene.check(q).contacts)
            advance_to(done)
    return {pair: collisions[pair] / samples for pair in scene.pairs}
