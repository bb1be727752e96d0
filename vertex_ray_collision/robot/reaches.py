"""How far each link extends, with all that hangs from it."""

import numpy as np

from .robot import Robot

_LEAST_REACH = 0.1  # metres, for what a link may carry


def reaches(robot: Robot) -> dict[str, float]:
    """Returns, for each link, about how far from its origin it and the links below it extend."""
    found = dict.fromkeys(robot.description.links, _LEAST_REACH)
    for link, elements in robot.elements.items():
        for element in elements:
            corner = np.abs(element.mesh.bounds).max(axis=0)
            reach = np.linalg.norm(element.body_from_mesh[:3, 3]) + np.linalg.norm(corner)
            found[link] = max(found[link], float(reach))
    for joint in reversed(robot.description.joints):
        below = float(np.linalg.norm(joint.parent_from_joint[:3, 3])) + found[joint.child]
        found[joint.parent] = max(found[joint.parent], below)
    return found
