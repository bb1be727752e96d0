"""Makes one description of several, each under a name of its own."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from itertools import permutations

import numpy as np

from .. import limits
from ..errors import VertexRayError
from ..geometry.poses import IDENTITY
from ..values import Floats
from .description import Collision, Description, Joint
from .groups import Group
from .srdf import Semantics

ROOT = "<world>"  # no frame or obstacle is named so


def check_names(names: Collection[object]) -> None:
    """Raises unless each name can stand before a link's, also in a rule, without ambiguity."""
    for name in names:
        if not isinstance(name, str) or not re.fullmatch(r"[\w.-]+(/[\w.-]+)*", name):
            raise VertexRayError(f"a robot's name must be a word such as 'left'; got {name!r}")
    for outer, inner in permutations(map(str, names), 2):
        if inner == outer:
            raise VertexRayError(f"'{inner}' is given twice; list each robot once")
        if f"{inner}/".startswith(f"{outer}/"):
            raise VertexRayError(f"the robots '{outer}' and '{inner}' may share names; rename one")


def join_descriptions(parts: Mapping[str, tuple[Description, Floats | None]]) -> Description:
    """Returns a tree with each root on `ROOT`: fixed at its pose, or floating if it has none."""
    links: dict[str, list[Collision]] = {ROOT: []}
    joints: list[Joint] = []
    for name, (description, pose) in parts.items():
        kind, origin = ("floating", IDENTITY) if pose is None else ("fixed", pose)
        root = f"{name}/{description.root}"
        joints.append(Joint(f"world:{name}", kind, ROOT, root, origin, np.eye(3)[2], None, None))
        joints += [_joint_under(name, joint) for joint in description.joints]
        links |= {f"{name}/{link}": shapes for link, shapes in description.links.items()}
    if len(links) > limits.BODIES:
        raise VertexRayError(f"the robots are over the limit of {limits.BODIES:,} links in all")
    return Description("+".join(parts), "the joined robots", links, joints, [])


def fix_bases(joined: Description, link_poses: Mapping[str, Floats]) -> Description:
    """Returns the tree with each root fixed at its pose."""
    joints = [
        it._replace(type="fixed", parent_from_joint=link_poses[it.child])
        if it.parent == ROOT
        else it
        for it in joined.joints
    ]
    return replace(joined, joints=joints)


def join_semantics(parts: Mapping[str, Semantics]) -> Semantics:
    """Returns all that the SRDFs say. A pose's plain name stands for each robot that has it."""
    joined = Semantics()
    for name, own in parts.items():
        joined.exempt.update(_under(name, own.exempt))
        joined.enabled.update((f"{name}/{a}", f"{name}/{b}") for a, b in own.enabled)
        joined.disabled.update((f"{name}/{a}", f"{name}/{b}") for a, b in own.disabled)
        for key, (joints, links, is_whole) in own.groups.items():
            group = Group(_under(name, joints), _under(name, links), is_whole)
            joined.groups[f"{name}/{key}"] = group
        for key, pose in own.named_poses.items():
            values = dict(zip(_under(name, pose), pose.values(), strict=True))
            joined.named_poses[f"{name}/{key}"] = values
            if "/" not in key:
                joined.named_poses.setdefault(key, {}).update(values)
    return joined


def _under(name: str, names: Iterable[str]) -> tuple[str, ...]:
    return tuple(f"{name}/{own}" for own in names)


def _joint_under(name: str, joint: Joint) -> Joint:
    own, parent, child = _under(name, (joint.name, joint.parent, joint.child))
    mimic = joint.mimic._replace(source=f"{name}/{joint.mimic.source}") if joint.mimic else None
    return joint._replace(name=own, parent=parent, child=child, mimic=mimic)
