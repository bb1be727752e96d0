"""Reads and writes the part of SRDF that says which pairs of links are checked."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from xml.etree import ElementTree

from ..errors import about, listed
from ..geometry.xml_tree import children
from .attributes import fault, text
from .documents import Document


@dataclass(frozen=True)
class Semantics:
    """Exempt links are checked against no other link, unless enabled; disabled beats enabled."""

    exempt: set[str] = field(default_factory=set)
    enabled: set[tuple[str, str]] = field(default_factory=set)
    disabled: set[tuple[str, str]] = field(default_factory=set)
    warnings: list[str] = field(default_factory=list)


def parse(document: Document, links: Collection[str]) -> Semantics:
    """Entries that name unknown links are skipped, with a warning."""
    semantics, unknown = Semantics(), set()
    pairs = {"enable_collisions": semantics.enabled, "disable_collisions": semantics.disabled}
    with about(document.label):
        robot = document.root()
        if children(robot, "link"):
            raise fault(robot, "has links, so this is a URDF; give the SRDF here")
        for element in children(robot):
            if element.tag in pairs:
                names = [text(element, "link1").strip(), text(element, "link2").strip()]
            elif element.tag == "disable_default_collisions":
                names = [text(element, "link").strip()]
            else:
                continue
            if strangers := {name for name in names if name not in links}:
                unknown |= strangers
            elif element.tag in pairs:
                pairs[element.tag].add((names[0], names[1]))
            else:
                semantics.exempt.update(names)
    if unknown:
        semantics.warnings.append(
            f"{document.label} names links that the URDF lacks, so those entries are skipped: "
            + listed(sorted(unknown))
        )
    return semantics


def write(robot_name: str, disabled: Mapping[tuple[str, str], str]) -> str:
    """An SRDF that disables these pairs, each with its reason."""
    robot = ElementTree.Element("robot", name=robot_name)
    for (first, second), reason in disabled.items():
        ElementTree.SubElement(
            robot, "disable_collisions", link1=first, link2=second, reason=reason
        )
    ElementTree.indent(robot)
    return f'<?xml version="1.0"?>\n{ElementTree.tostring(robot).decode()}\n'
