"""Reads SRDF, and writes the part of it that says which pairs of links are checked."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from ..errors import about, listed
from . import groups, named_poses
from .attributes import fault, text
from .description import Description
from .documents import Document
from .groups import Group, VirtualJoint

_MOST_WARNINGS = 5


@dataclass(frozen=True)
class Semantics:
    """What an SRDF says about a robot.

    A link in `exempt` is checked against no other link, except in the pairs that are `enabled`.
    A pair in `disabled` is never checked.
    """

    exempt: set[str] = field(default_factory=set)
    enabled: set[tuple[str, str]] = field(default_factory=set)
    disabled: set[tuple[str, str]] = field(default_factory=set)
    warnings: list[str] = field(default_factory=list)
    groups: dict[str, Group] = field(default_factory=dict)
    named_poses: dict[str, dict[str, float]] = field(default_factory=dict)
    virtual_joint: VirtualJoint | None = None


def parse(document: Document, description: Description) -> Semantics:
    """Reads an SRDF. Entries that do not fit the URDF are skipped with a warning, as in MoveIt."""
    with about(document.label):
        robot = document.root()
        if robot.findall("link"):
            raise fault(robot, "has links, so this is a URDF; give the SRDF here")
        problems: list[str] = []
        virtual = _virtual_joint(robot, description.root)
        semantics = Semantics(
            groups=groups.parse(robot, description, virtual, problems),
            named_poses=named_poses.parse(robot, description, virtual, problems),
            virtual_joint=virtual,
        )
        unknown = _read_pairs(robot, description.links, semantics)
    if unknown:
        semantics.warnings.append(
            f"{document.label} names links that the URDF lacks, so those entries are skipped: "
            + listed(sorted(unknown))
        )
    if macros := [e.tag for e in robot.iter() if e.tag.startswith("xacro:")]:
        problems.insert(0, f"<{macros[0]}> is ignored; name the file .xacro to expand it")
    if len(problems) > _MOST_WARNINGS:
        problems[_MOST_WARNINGS:] = [f"{len(problems) - _MOST_WARNINGS} more entries are skipped"]
    semantics.warnings.extend(f"{document.label}: {problem}" for problem in problems)
    return semantics


def _virtual_joint(robot: Element, root: str) -> VirtualJoint | None:
    """The first virtual joint that holds the root link, which is the one that MoveIt uses."""
    for element in robot.findall("virtual_joint"):
        joint = VirtualJoint(*(element.get(key, "").strip() for key in VirtualJoint._fields))
        if joint.child_link == root and all(joint):
            kind = joint.type.lower()
            return joint._replace(type=kind if kind in ("planar", "floating") else "fixed")
    return None


def _read_pairs(robot: Element, links: Collection[str], semantics: Semantics) -> set[str]:
    """Fills in the collision rules, and returns the names in them that are no links."""
    unknown = set()
    pairs = {"enable_collisions": semantics.enabled, "disable_collisions": semantics.disabled}
    for element in robot:
        if element.tag in pairs:
            names = [text(element, "link1").strip(), text(element, "link2").strip()]
        elif element.tag == "disable_default_collisions":
            names = [text(element, "link").strip()]
        else:
            continue
        if missing := {name for name in names if name not in links}:
            unknown |= missing
        elif element.tag in pairs:
            pairs[element.tag].add((names[0], names[1]))
        else:
            semantics.exempt.update(names)
    return unknown


def write(
    robot_name: str,
    disabled: Mapping[tuple[str, str], str],
    enabled: Collection[tuple[str, str]] = (),
) -> str:
    """Returns an SRDF that disables some pairs, each with its reason, and enables others."""
    robot = Element("robot", name=robot_name)
    for (first, second), reason in disabled.items():
        SubElement(robot, "disable_collisions", link1=first, link2=second, reason=reason)
    for first, second in enabled:
        SubElement(robot, "enable_collisions", link1=first, link2=second)
    ElementTree.indent(robot)
    return f'<?xml version="1.0"?>\n{ElementTree.tostring(robot).decode()}\n'
