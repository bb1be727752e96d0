"""Resolves an SRDF's planning groups to joints and links, as MoveIt does."""

from collections.abc import Iterable
from typing import NamedTuple
from xml.etree.ElementTree import Element

from ..errors import VertexRayError, suggest
from .attributes import fault, text
from .description import Description, Joint


class VirtualJoint(NamedTuple):
    """How the SRDF joins the root link to a frame outside the URDF: fixed, planar or floating."""

    name: str
    type: str
    parent_frame: str
    child_link: str


class Group(NamedTuple):
    """A planning group.

    `joints` are all its joints in the URDF's order, fixed and mimic ones included. `links` are
    those that MoveIt checks for it: every link that its joints move. `is_whole` is false if
    an entry was skipped, in it or in a subgroup.
    """

    joints: tuple[str, ...]
    links: tuple[str, ...]
    is_whole: bool = True


def parse(
    robot: Element, description: Description, virtual: VirtualJoint | None, warnings: list[str]
) -> dict[str, Group]:
    """Returns the groups by name. What cannot be resolved is skipped and added to `warnings`."""
    tree = _Tree(description, virtual)
    members: dict[str, set[str]] = {}
    subgroups: dict[str, list[str]] = {}
    partial: set[str] = set()
    names = {group.get("name", "").strip() for group in robot.findall("group")}
    for group in robot.findall("group"):
        if not (name := group.get("name", "").strip()):
            warnings.append(str(fault(group, "has no name, so it is skipped")))
            continue
        members.setdefault(name, set())
        subgroups.setdefault(name, [])
        for entry in group:
            try:
                if entry.tag == "group":
                    subgroups[name].append(_known(entry, "name", "group", names - {""}))
                else:
                    members[name].update(tree.joints_of(entry))
            except VertexRayError as error:
                warnings.append(f"group '{name}' goes without an entry: {error}")
                partial.add(name)
    groups = {}
    for name in members:
        included = _reachable([name], subgroups)
        joints = {joint for inner in included for joint in members[inner]}
        is_whole = partial.isdisjoint(included)
        groups[name] = Group(tree.in_order(joints), tree.links_moved_by(joints), is_whole)
    return groups


def _known(entry: Element, attribute: str, kind: str, names: Iterable[str]) -> str:
    if (name := text(entry, attribute).strip()) not in names:
        raise fault(entry, f"names the unknown {kind} '{name}'; {suggest(name, names)}")
    return name


def _reachable(starts: Iterable[str], successors: dict[str, list[str]]) -> set[str]:
    reached = set(starts)
    pending = list(reached)
    while pending:
        new = set(successors.get(pending.pop(), ())) - reached
        reached |= new
        pending += new
    return reached


class _Tree:
    """The URDF's joints, with the virtual joint above the root."""

    def __init__(self, description: Description, virtual: VirtualJoint | None) -> None:
        self._description = description
        self._virtual = virtual
        self._joints = {joint.name: joint for joint in description.joints}
        self._above = {joint.child: joint for joint in description.joints}
        self._followers: dict[str, list[str]] = {}  # the joints below a joint, and its mimics
        for joint in description.joints:
            if above := self._above.get(joint.parent):
                self._followers.setdefault(above.name, []).append(joint.name)
            if joint.mimic:
                self._followers.setdefault(joint.mimic.source, []).append(joint.name)

    def joints_of(self, entry: Element) -> set[str]:
        """The joints that a group's <joint>, <link> or <chain> stands for."""
        links = self._description.links
        virtual = {self._virtual.name} if self._virtual else set()
        if entry.tag == "joint":
            if text(entry, "name").strip() in virtual:
                return virtual
            return {_known(entry, "name", "joint", self._joints)}
        if entry.tag == "link":
            above = self._above.get(_known(entry, "name", "link", links))
            return {above.name} if above else virtual
        if entry.tag == "chain":
            base, tip = (_known(entry, end, "link", links) for end in ("base_link", "tip_link"))
            return self._joints_above(base) ^ self._joints_above(tip)
        return set()

    def _joints_above(self, link: str) -> set[str]:
        joints = set()
        while joint := self._above.get(link):
            joints.add(joint.name)
            link = joint.parent
        return joints

    def in_order(self, joints: set[str]) -> tuple[str, ...]:
        """Those of `joints` that the URDF has, in its order."""
        return tuple(name for name in self._joints if name in joints)

    def links_moved_by(self, joints: set[str]) -> tuple[str, ...]:
        """The links below the active ones of `joints`, or below any of them if none is active."""
        active = {name for name in joints if self._is_active(self._joints.get(name))} or joints
        if self._virtual and self._virtual.name in active:
            return tuple(self._description.links)
        moved = _reachable(active, self._followers)
        return tuple(joint.child for joint in self._description.joints if joint.name in moved)

    def _is_active(self, joint: Joint | None) -> bool:
        if joint is None:
            return self._virtual is not None and self._virtual.type != "fixed"
        return joint.type != "fixed" and joint.mimic is None
