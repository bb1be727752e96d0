"""Sorts the pairs of a robot's bodies that lie on either side of one joint."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..geometry.poses import IDENTITY, apply, inverse
from ..robot.description import Joint
from ..robot.robot import Robot
from ..values import Floats
from .body import Body, Role

_FREE = ("planar", "floating")  # these stand for no hardware, so nothing is built around them
_AS_NEAR = 1e-3  # metres


class JointPair(NamedTuple):
    """Two bodies by index, the one above the joint first, and whether they are made to meet."""

    above: int
    below: int
    adjacent: bool


class RigidGroups:
    """The robot's bodies, grouped by the fixed joints between their holders.

    A group is named after its topmost link. A holder outside the URDF is a group of its own.
    What holds a joined robot's parts in their places is no joint here.
    """

    def __init__(self, bodies: Sequence[Body], robot: Robot | None) -> None:
        self._bodies = bodies
        self._mounts = robot.kinematics.mounts if robot else {}
        self._group: dict[str, str] = {}
        self._joint_above: dict[str, Joint] = {}
        self._groups_below = defaultdict[str, list[str]](list)
        self._welded_to = defaultdict[str, list[str]](list)
        self._on_arm: set[str] = set()  # the groups that a joint of the hardware moves
        for joint in robot.description.joints if robot else ():
            if robot and (robot.part_of(joint.parent) or not robot.parts):
                self._add_joint(joint)
        self._members = defaultdict[str, list[int]](list)
        self._geometry = defaultdict[str, list[int]](list)  # each link's own bodies
        for index, body in enumerate(bodies):
            if body.obstacles_only:
                continue
            self._members[self.group(body.holder)].append(index)
            if body.role is Role.LINK:
                self._geometry[body.holder].append(index)

    def group(self, link: str) -> str:
        """Returns the name of a link's group."""
        return self._group.get(link, link)

    def joint_pairs(self) -> Iterator[JointPair]:
        """Yields the pairs across each joint, looking up through groups without geometry."""
        for group, joint in self._joint_above.items():
            if self._members.get(group):
                yield from self._pairs_across(joint)

    def _add_joint(self, joint: Joint) -> None:
        parent = self.group(joint.parent)
        if joint.type == "fixed":
            self._group[joint.child] = parent
            self._welded_to[joint.parent].append(joint.child)
            self._welded_to[joint.child].append(joint.parent)
            return
        self._joint_above[joint.child] = joint
        self._groups_below[parent].append(joint.child)
        if joint.type not in _FREE or parent in self._on_arm:
            self._on_arm.add(joint.child)

    def _pairs_across(self, lowest: Joint) -> Iterator[JointPair]:
        neighbours_below = self._nearest(lowest.child, IDENTITY)
        joint: Joint | None = lowest
        free = False
        while joint:
            free = free or joint.type in _FREE
            group = self.group(joint.parent)
            neighbours_above = self._nearest(joint.parent, joint.parent_from_joint)
            for above in self._members[group]:
                for below in self._members[lowest.child]:
                    if self._bodies[above].role is Role.CARRIED:
                        adjacent = self._may_be_finger(lowest.child, group)
                    else:
                        carried = self._bodies[below].role is Role.CARRIED
                        adjacent = above in neighbours_above and (
                            carried or below in neighbours_below
                        )
                    yield JointPair(above, below, adjacent and not free)
            joint = None if neighbours_above else self._joint_above.get(group)

    def _may_be_finger(self, group: str, hand: str) -> bool:
        """Returns whether `group` may be what grips an object that `hand` carries.

        What rides on the robot's base is not gripped, unless the whole robot is a gripper.
        """
        one_of_several = len(self._groups_below[hand]) > 1
        return hand in self._on_arm or (one_of_several and not self._groups_below.get(group))

    def _nearest(self, link: str, link_from_joint: Floats) -> list[int]:
        """Returns the bodies of the links with geometry that are fewest fixed joints from `link`.

        Of several such links, those count whose geometry is nearest to the joint.
        """
        seen, ring = {link}, [link]
        while ring and not any(name in self._geometry for name in ring):
            ring = [other for name in ring for other in self._welded_to[name] if other not in seen]
            seen.update(ring)
        found = [index for name in ring for index in self._geometry.get(name, ())]
        if len(found) < 2:
            return found
        joint = self._mounts[link].frame_from_link @ link_from_joint
        gaps = [self._gap(self._bodies[index], joint[:3, 3]) for index in found]
        return [i for i, gap in zip(found, gaps, strict=True) if gap <= min(gaps) + _AS_NEAR]

    def _gap(self, body: Body, point: Floats) -> float:
        """Returns the distance from a point in the group's frame to the boxes around a body."""
        frame_from_body = self._mounts[body.holder].frame_from_link @ body.holder_from_body
        gaps = [np.inf]
        for element in body.elements:
            local = apply(inverse(frame_from_body @ element.body_from_mesh), point[None])[0]
            gaps.append(float(np.linalg.norm(local - np.clip(local, *element.mesh.bounds))))
        return min(gaps)
