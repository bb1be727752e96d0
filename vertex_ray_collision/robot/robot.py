"""A robot: its links' collision geometry, its joints, and what its SRDF says."""

from __future__ import annotations

import warnings
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .. import values
from ..errors import VertexRayWarning, about
from ..geometry import formats, resources, sources
from ..geometry.mesh import Mesh
from ..geometry.resources import PackagePaths, PathLike
from ..values import Floats
from . import documents
from . import srdf as srdf_format
from . import urdf as urdf_format
from .description import Description
from .kinematics import JointValues, Kinematics


@dataclass(frozen=True, eq=False)
class Element:
    """One mesh of a body, where it sits in the body, and what it was made from."""

    mesh: Mesh
    body_from_mesh: Floats
    source: str = "mesh"


class Blueprint(NamedTuple):
    """A robot that has been parsed and whose mesh files exist: all that is quick to check."""

    description: Description
    semantics: srdf_format.Semantics
    kinematics: Kinematics

    @staticmethod
    def read(
        urdf: PathLike,
        srdf: PathLike | None = None,
        package_paths: PackagePaths = (),
        use_visuals: bool = False,
    ) -> Blueprint:
        """See `Robot.load`."""
        folders = resources.folders(package_paths)
        use_visuals = values.flag(use_visuals, "use_visuals")
        description = urdf_format.parse(documents.read(urdf, "URDF", folders), folders, use_visuals)
        semantics = srdf_format.Semantics()
        if srdf is not None:
            semantics = srdf_format.parse(documents.read(srdf, "SRDF", folders), description.links)
        with about(description.label):
            return Blueprint(description, semantics, Kinematics(description))


class Robot:
    """Made by `Robot.load`. It does not change, so scenes and threads may share it."""

    def __init__(self, blueprint: Blueprint, read: formats.Reader = formats.read) -> None:
        self.description, self.semantics, self.kinematics = blueprint
        self.warnings = [*self.description.warnings, *self.semantics.warnings]
        self.elements: dict[str, tuple[Element, ...]] = {}
        for link, collisions in self.description.links.items():
            for source, pose, line in collisions:
                with about(f"{self.description.label}: link '{link}': line {line}"):
                    mesh = sources.load(source, read)
                self.elements[link] = (
                    *self.elements.get(link, ()),
                    Element(mesh, pose, str(source)),
                )
                self.warnings += [f"link '{link}': {text}" for text in sources.doubts(source, mesh)]

    @staticmethod
    def load(
        urdf: PathLike,
        srdf: PathLike | None = None,
        package_paths: PackagePaths = (),
        *,
        use_visuals: bool = False,
    ) -> Robot:
        """Read a robot. `urdf` and `srdf` are paths, addresses or XML text; .xacro is expanded.

        `package_paths` are folders that are, or hold, the packages that package:// names.
        `use_visuals` checks the visuals of links that have no collision geometry.
        """
        robot = Robot(Blueprint.read(urdf, srdf, package_paths, use_visuals))
        for text in robot.warnings:
            warnings.warn(text, VertexRayWarning, stacklevel=2)
        return robot

    @property
    def name(self) -> str:
        """As in the URDF."""
        return self.description.name

    @property
    def root(self) -> str:
        """The link that the others hang from."""
        return self.description.root

    @property
    def link_names(self) -> list[str]:
        """All links, with geometry or without."""
        return list(self.description.links)

    @property
    def joint_names(self) -> list[str]:
        """The movable joints that mimic no other: the order of every `q`."""
        return list(self.kinematics.names)

    @property
    def joint_limits(self) -> Floats:
        """Lower and upper, (joints, 2); infinite where a joint has none."""
        return self.kinematics.limits.copy()

    def link_poses(self, q: JointValues) -> dict[str, Floats]:
        """Each link's pose in the root's frame. Joints that a mapping leaves out are at 0."""
        stack = self.kinematics.link_poses(self.kinematics.vector(q))
        return dict(zip(self.kinematics.mounts, stack, strict=True))

    def random_configurations(self, count: int, seed: int | None = None) -> Floats:
        """Uniform within the limits; a joint without any gets half a turn, or 1 m, each way."""
        lower, upper = self.kinematics.limits.T
        reach = np.where(self.kinematics.turns, np.pi, 1.0)
        free = upper - lower > 1e6
        lower, upper = np.where(free, -reach, lower), np.where(free, reach, upper)
        shape = int(values.number(count, "count")), len(reach)
        return np.random.default_rng(seed).uniform(lower, upper, shape)

    def __repr__(self) -> str:
        return f"<Robot {self.name}: {len(self.elements)} bodies, {len(self.joint_names)} joints>"
