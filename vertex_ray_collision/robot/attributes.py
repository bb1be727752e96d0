"""Names, numbers and origins in URDF and SRDF elements, with errors that give the line."""

import re
from xml.etree.ElementTree import Element

import numpy as np

from .. import limits
from ..errors import VertexRayError
from ..geometry import poses
from ..geometry.xml_tree import line
from ..values import Floats

_NUMBER = re.compile(r"[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")


def fault(element: Element, problem: str) -> VertexRayError:
    """Makes an error that gives the element's tag and line."""
    return VertexRayError(f"line {line(element)}: <{element.tag}> {problem}")


def required_child(element: Element, tag: str) -> Element:
    """Returns the first child of that name, which must exist."""
    if (found := element.find(tag)) is None:
        raise fault(element, f"needs a <{tag}>")
    return found


def text(element: Element, name: str) -> str:
    """Returns an attribute, which must not be missing or blank."""
    if not (value := element.get(name, "")).strip():
        raise fault(element, f"needs the attribute '{name}'")
    return value


def numbers(
    element: Element, name: str, count: int, default: str = "", most: float = limits.COORDINATE
) -> list[float]:
    """Returns the `count` numbers in an attribute, which is required unless it has a default."""
    given = element.get(name, "").strip() or default or text(element, name)
    words = given.split()
    if len(words) != count or not all(
        _NUMBER.fullmatch(word) and abs(float(word)) <= most for word in words
    ):
        wanted = "a number" if count == 1 else f"{count} numbers with spaces between"
        hint = "; expand the file with xacro" if "$" in given else ""
        raise fault(element, f'{name}="{given[:60]}" must be {wanted}, such as 0.25{hint}')
    return [float(word) for word in words]


def origin(parent: Element) -> Floats:
    """Returns the (4, 4) pose in the first <origin> child. URDF defines it as zero if absent."""
    if (element := parent.find("origin")) is None:
        return poses.IDENTITY
    xyz = numbers(element, "xyz", 3, "0 0 0")
    if "quat_xyzw" not in element.attrib:
        return poses.from_rpy(xyz, numbers(element, "rpy", 3, "0 0 0"))
    quaternion = numbers(element, "quat_xyzw", 4)
    if "rpy" in element.attrib or np.linalg.norm(quaternion) < 1e-9:
        raise fault(element, "needs either rpy or a quat_xyzw that is not zero")
    return np.asarray(poses.from_quaternions(np.array([xyz + quaternion]))[0])
