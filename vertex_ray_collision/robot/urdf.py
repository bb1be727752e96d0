"""Reads URDF. Whatever would make urdfdom skip collision geometry is an error here."""

import math
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np

from .. import limits
from ..errors import VertexRayError, about, listed, suggest
from ..geometry import resources
from ..geometry.sources import GeometrySource, MeshFile, Primitive
from ..geometry.xml_tree import line
from .attributes import fault, numbers, origin, required_child, text
from .description import VISUALS_HINT, Collision, Description, Joint, Mimic
from .documents import Document

_ONE_AXIS = ("revolute", "continuous", "prismatic")
_JOINT_TYPES = ("fixed", *_ONE_AXIS, "planar", "floating")
_XACRO_DEFINITIONS = ("xacro:property", "xacro:arg", "xacro:macro")
_MISSPELT = ("collision", "collisions", "colision")  # in any case
_SIZES = {
    "box": (("size", 3),),
    "sphere": (("radius", 1),),
    "cylinder": (("radius", 1), ("length", 1)),
    "capsule": (("radius", 1), ("length", 1)),
}


@dataclass
class Parser:
    """Reads one document. Mesh files are found but not read."""

    document: Document
    package_paths: list[Path]
    use_visuals: bool | None
    y_up: bool
    _warnings: list[str] = field(default_factory=list)
    _visual_only: list[str] = field(default_factory=list)

    def parse(self) -> Description:
        """Returns the robot."""
        robot = self.document.root()
        name = text(robot, "name")
        link_elements, joint_elements = _by_name(robot, "link"), _by_name(robot, "joint")
        if not link_elements:
            raise fault(robot, "has no <link>; if it is a xacro file, name it .xacro")
        if max(len(link_elements), len(robot.findall("link/collision/*/*"))) > limits.BODIES:
            raise fault(
                robot, f"is over the limit of {limits.BODIES:,} links or collision elements"
            )
        for place in (".", "link", "link/collision", "link/collision/geometry"):
            for it in robot.iterfind(f"{place}/*"):
                if it.tag.startswith("xacro:") and it.tag not in _XACRO_DEFINITIONS:
                    raise VertexRayError(
                        f"<{it.tag}> may stand for geometry; name the file .xacro to expand it"
                    )
        joints = []
        for joint_name, element in joint_elements.items():
            with about(f"joint '{joint_name}'"):
                joints.append(self._joint(element, link_elements, joint_elements))
        root, joints = _depth_first(list(link_elements), joints)
        links = {}
        for link in [root, *(joint.child for joint in joints)]:
            with about(f"link '{link}'"):
                links[link] = self._collisions(link, link_elements[link])
        if self._visual_only and not self.use_visuals:
            checked = (
                "checked against obstacles only" if self.use_visuals is None else "not checked"
            )
            self._warnings.append(
                f"these links have no collision geometry, and their visuals are {checked}: "
                f"{', '.join(self._visual_only)}; set use_visuals to true to check all their pairs"
            )
        return Description(name, self.document.label, links, joints, self._warnings)

    def _collisions(self, link: str, element: Element) -> list[Collision]:
        for other in element:
            if other.tag != "collision" and other.tag.lower() in _MISSPELT:
                raise fault(other, "would not be checked; name it <collision>")
        if parts := element.findall("collision"):
            return self._shapes(link, parts, obstacles_only=False)
        if visuals := element.findall("visual"):
            self._visual_only.append(link)
        if self.use_visuals is False:
            return []
        with about(VISUALS_HINT):
            return self._shapes(link, visuals, obstacles_only=self.use_visuals is None)

    def _shapes(self, link: str, parts: list[Element], obstacles_only: bool) -> list[Collision]:
        """Returns every shape of each part, though urdfdom reads only the first."""
        found = []
        for part in parts:
            geometry = required_child(part, "geometry")
            if len(geometry) == 0:
                raise fault(geometry, "needs a <box>, <sphere>, <cylinder>, <capsule> or <mesh>")
            for shape in part.iterfind("geometry/*"):
                source = self._source(f"link '{link}', line {line(part)}", shape)
                found.append(Collision(source, origin(part), line(part), obstacles_only))
        return found

    def _source(self, where: str, shape: Element) -> GeometrySource:
        if shape.tag == "mesh":
            resource = text(shape, "filename")
            with about(f"line {line(shape)}"):
                path = resources.resolve(resource, self.package_paths, self.document.folder)
            scale = tuple(numbers(shape, "scale", 3, "1 1 1"))
            return MeshFile(resource, path, scale, y_up=self.y_up)
        if shape.tag not in _SIZES:
            raise fault(shape, f"is no known shape; {suggest(shape.tag, [*_SIZES, 'mesh'])}")
        size = [abs(x) for name, count in _SIZES[shape.tag] for x in numbers(shape, name, count)]
        if min(size[:1] if shape.tag == "capsule" else size) == 0:
            self._warnings.append(f"{where}: the {shape.tag} has a size of 0, so it has no volume")
        return Primitive(shape.tag, tuple(size))

    def _joint(
        self, element: Element, links: dict[str, Element], joints: dict[str, Element]
    ) -> Joint:
        name, kind = text(element, "name"), text(element, "type")
        if kind not in _JOINT_TYPES:
            raise fault(element, f"has the unknown type '{kind}'; {suggest(kind, _JOINT_TYPES)}")
        ends = [text(required_child(element, tag), "link") for tag in ("parent", "child")]
        for end in ends:
            if end not in links:
                raise fault(element, f"names the unknown link '{end}'; {suggest(end, links)}")
        axis, span, mimic = np.array([1.0, 0, 0]), None, None
        if kind not in ("fixed", "floating") and (given := element.find("axis")) is not None:
            axis = np.array(numbers(given, "xyz", 3, "1 0 0"))
            if np.linalg.norm(axis) < 1e-12:
                raise fault(given, "is zero; give the direction of the joint's axis")
        if kind in ("revolute", "prismatic") and (given := element.find("limit")) is not None:
            lower, upper = (numbers(given, key, 1, "0", math.inf)[0] for key in ("lower", "upper"))
            span = min(lower, upper), max(lower, upper)
        if kind in _ONE_AXIS and (given := element.find("mimic")) is not None:
            source = text(given, "joint")
            if source in joints:
                factors = numbers(given, "multiplier", 1, "1") + numbers(given, "offset", 1, "0")
                mimic = Mimic(source, *factors)
            else:
                self._warnings.append(
                    f"joint '{name}' mimics the unknown joint '{source}', so it moves by itself"
                )
        unit_axis = axis / np.linalg.norm(axis)
        velocity = self._velocity(name, element) if kind in _ONE_AXIS else math.inf
        parent, moved = ends
        return Joint(name, kind, parent, moved, origin(element), unit_axis, span, mimic, velocity)

    def _velocity(self, name: str, joint: Element) -> float:
        """Returns the velocity limit. CAD exporters write 0 for none, and MoveIt reads it so."""
        limit = joint.find("limit")
        if limit is None or limit.get("velocity", "").strip().lower() in ("inf", "infinity"):
            return math.inf
        try:
            return abs(numbers(limit, "velocity", 1, "0", math.inf)[0]) or math.inf
        except VertexRayError as error:
            self._warnings.append(f"joint '{name}' gets no velocity limit: {error}")
            return math.inf


def _by_name(robot: Element, tag: str) -> dict[str, Element]:
    elements: dict[str, Element] = {}
    for element in robot.findall(tag):
        first = elements.setdefault(text(element, "name"), element)
        if first is not element:
            raise fault(element, f"repeats the name '{first.get('name')}' of line {line(first)}")
    return elements


def _depth_first(links: list[str], joints: list[Joint]) -> tuple[str, list[Joint]]:
    """The root link, and the joints from it outward."""
    below: dict[str, list[Joint]] = {link: [] for link in links}
    above: dict[str, Joint] = {}
    for joint in joints:
        below[joint.parent].append(joint)
        if (other := above.setdefault(joint.child, joint)) is not joint:
            raise VertexRayError(
                f"link '{joint.child}' is the child of both '{other.name}' and '{joint.name}'; "
                "remove one, since a URDF is a tree"
            )
    roots = [link for link in links if link not in above]
    if len(roots) > 1:
        raise VertexRayError(f"there are several root links ({listed(roots)}); join them by joints")
    ordered: list[Joint] = []
    pending = below[roots[0]][::-1] if roots else []
    while pending:
        ordered.append(pending.pop())
        pending += below[ordered[-1].child][::-1]
    if len(ordered) < len(joints):
        stray = sorted({joint.name for joint in joints} - {joint.name for joint in ordered})
        raise VertexRayError(f"the joints {listed(stray)} form a loop; remove one of them")
    return roots[0], ordered
