"""Writes what Pinocchio has read from a URDF as MuJoCo's XML."""

from xml.etree.ElementTree import Element, SubElement

import numpy as np
import pinocchio as pin


def skeleton(source: pin.Model, compensated: bool) -> tuple[Element, list[Element]]:
    """Returns an MJCF document without joints, and its body for each of Pinocchio's joints."""
    root = Element("mujoco")
    SubElement(root, "compiler", angle="radian", balanceinertia="true", boundinertia="1e-6")
    SubElement(root, "option", integrator="implicitfast")
    bodies = [SubElement(root, "worldbody")]
    for index in range(1, source.njoints):
        place = placed(source.jointPlacements[index]) | numbers(gravcomp=int(compensated))
        bodies.append(
            SubElement(bodies[source.parents[index]], "body", place, name=source.names[index])
        )
        inertia = source.inertias[index]
        moments = inertia.inertia[[0, 1, 2, 0, 0, 1], [0, 1, 2, 1, 2, 2]]
        mass = numbers(pos=inertia.lever, mass=inertia.mass, fullinertia=moments)
        SubElement(bodies[-1], "inertial", mass)
    return root, bodies


def placed(pose: pin.SE3) -> dict[str, str]:
    x, y, z, *quaternion, w = pin.SE3ToXYZQUAT(pose)
    return numbers(pos=(x, y, z), quat=(w, *quaternion))


def axis_of(model: pin.Model, joint: str) -> np.ndarray:
    return model.joints[model.getJointId(joint)].createData().S.ravel()[3:]


def numbers(**attributes: object) -> dict[str, str]:
    return {key: " ".join(map(str, np.ravel(value))) for key, value in attributes.items()}
