"""A robot: its links' collision geometry, its joints, and what its SRDF says."""

from __future__ import annotations

import copy
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .. import values
from ..errors import VertexRayError, VertexRayWarning, about, printable
from ..geometry import formats, poses, resources, sources
from ..geometry.cloud import Geometry
from ..geometry.mesh import Mesh
from ..geometry.resources import PackagePaths, PathLike
from ..values import Floats
from . import documents, joining
from . import srdf as srdf_format
from . import urdf as urdf_format
from .description import VISUALS_HINT, Description
from .documents import Document
from .kinematics import JointValues, Kinematics
from .xacro_expansion import Arguments, XacroArgs


@dataclass(frozen=True, eq=False)
class Element:
    """One mesh or cloud of a body, where it sits in the body, and what it was made from.

    `obstacles_only` marks a link's visual, which takes no part in the robot's own pairs.
    """

    mesh: Geometry
    body_from_mesh: Floats
    source: str = "mesh"
    obstacles_only: bool = False

    def corners(self, frame_from_body: Floats) -> Floats:
        """Return the corners of the box around the mesh, (8, 3), in another frame."""
        in_mesh = np.array(np.meshgrid(*self.mesh.bounds.T)).reshape(3, -1).T
        return poses.apply(frame_from_body @ self.body_from_mesh, in_mesh)


class LinkElement(Element):
    """An element that a URDF gives, which is always a mesh."""

    mesh: Mesh


class Blueprint(NamedTuple):
    """A parsed robot whose mesh files have been found, but not yet read."""

    description: Description
    semantics: srdf_format.Semantics
    kinematics: Kinematics

    @staticmethod
    def read(
        urdf: PathLike | Document,
        srdf: PathLike | Document | None = None,
        package_paths: PackagePaths = (),
        use_visuals: bool | None = False,
        *,
        xacro_args: XacroArgs | None = None,
        y_up: bool | None = None,
    ) -> Blueprint:
        """Takes the arguments of `Robot.load`. A `Document` is never run through xacro."""
        folders = resources.folders(package_paths)
        use_visuals = None if use_visuals is None else values.flag(use_visuals, "use_visuals")
        y_up = sources.rviz_turns_gltf() if y_up is None else values.flag(y_up, "y_up")
        arguments = Arguments(xacro_args)
        urdf = documents.read(urdf, "URDF", folders, arguments)
        srdf = None if srdf is None else documents.read(srdf, "SRDF", folders, arguments)
        unused = arguments.check_unused()
        with about(urdf.label):
            description = urdf_format.Parser(urdf, folders, use_visuals, y_up).parse()
            kinematics = Kinematics(description)
        description.warnings.extend(unused)
        semantics = srdf_format.parse(srdf, description) if srdf else srdf_format.Semantics()
        return Blueprint(description, semantics, kinematics)


class Robot:
    """A robot's collision geometry, joints and SRDF. Make one with `Robot.load` or `Robot.join`.

    It does not change, so scenes and threads may share it.

    Attributes:
        parts: The names of the joints of each robot that was joined into this one, by its name.
    """

    def __init__(
        self,
        blueprint: Blueprint,
        read: formats.Reader = formats.read,
        solid_links: Iterable[str] = (),
    ) -> None:
        self.description, self.semantics, self.kinematics = blueprint
        self.parts: dict[str, tuple[str, ...]] = {}
        if not isinstance(solid_links, Iterable):
            raise VertexRayError(f"solid_links must be a list of link names; got {solid_links!r}")
        given = [solid_links] if isinstance(solid_links, str) else solid_links
        solid = {values.choice(name, "link", self.description.links) for name in given}
        self.warnings = [*self.description.warnings, *self.semantics.warnings]
        self.elements: dict[str, tuple[LinkElement, ...]] = {}
        for link, collisions in self.description.links.items():
            elements = []
            for source, pose, line, obstacles_only in collisions:
                where = f"{self.description.label}: link '{link}': line {line}"
                with about(f"{where}: {VISUALS_HINT}" if obstacles_only else where):
                    mesh = sources.load(replace(source, solid=link in solid or None), read)
                elements.append(LinkElement(mesh, pose, str(source), obstacles_only))
                texts = sources.warnings(source, mesh) + _open_shell_warning(source, mesh)
                self.warnings += [f"link '{link}': {text}" for text in texts]
            if elements:
                self.elements[link] = tuple(elements)

    @staticmethod
    def load(
        urdf: PathLike,
        srdf: PathLike | None = None,
        package_paths: PackagePaths = (),
        *,
        use_visuals: bool | None = None,
        xacro_args: XacroArgs | None = None,
        y_up: bool | None = None,
        solid_links: Iterable[str] = (),
    ) -> Robot:
        """Reads a robot and its meshes.

        Args:
            urdf: A path, a file:// or package:// address, or XML text. A .xacro file is expanded.
            srdf: The robot's SRDF, in any of the same forms.
            package_paths: Folders that are, or hold, the packages that package:// and $(find) name.
            use_visuals: Whether to check the visuals of links that have no collision geometry.
                None checks them against obstacles, but not against the robot's other bodies.
            xacro_args: xacro arguments for both files, such as `{"ur_type": "ur5e"}`.
            y_up: Whether glTF meshes are turned from Y-up to Z-up. None follows the RViz of
                `ROS_DISTRO`, which means unturned up to Kilted, and without ROS.
            solid_links: Links whose meshes get a lid on every opening, as by `Mesh(solid=True)`.

        Raises:
            VertexRayError: A file is missing or malformed, or geometry would be lost.
        """
        blueprint = Blueprint.read(
            urdf, srdf, package_paths, use_visuals, xacro_args=xacro_args, y_up=y_up
        )
        robot = Robot(blueprint, solid_links=solid_links)
        for text in robot.warnings:
            warnings.warn(printable(text), VertexRayWarning, stacklevel=2)
        return robot

    @staticmethod
    def join(robots: Mapping[str, tuple[Robot, ArrayLike | None]]) -> Robot:
        """Returns one robot that holds several, whose links are all checked against each other's.

        Links, joints, groups and poses are named "name/…", in the order given. Meshes are shared.

        Args:
            robots: By name, a robot and the 4x4 pose of its root. With None for a pose, the root
                moves by six joints, "world:name/x", "y", "z", "yaw", "pitch" and "roll".
        """
        if not isinstance(robots, Mapping) or not robots:
            raise VertexRayError(f"expected {{name: (robot, pose), …}}; got {robots!r}")
        joining.check_names(robots)
        placed = {name: _placed(name, entry) for name, entry in robots.items()}
        joined = Robot.__new__(Robot)
        joined.description = joining.join_descriptions(
            {name: (robot.description, pose) for name, (robot, pose) in placed.items()}
        )
        joined.semantics = joining.join_semantics(
            {name: robot.semantics for name, (robot, _) in placed.items()}
        )
        joined.kinematics = Kinematics(joined.description)
        joined.parts, joined.elements, joined.warnings = {}, {}, []
        for name, (robot, _) in placed.items():
            inner = {f"{name}/{part}": joints for part, joints in robot.parts.items()}
            for part, joints in (inner or {name: tuple(robot.joint_names)}).items():
                joined.parts[part] = tuple(f"{name}/{joint}" for joint in joints)
            joined.elements |= {f"{name}/{link}": it for link, it in robot.elements.items()}
            joined.warnings += [f"{name}: {text}" for text in robot.warnings]
        return joined

    def with_fixed_bases(self, q: JointValues) -> Robot:
        """Returns a joined robot whose floating parts are fixed where the joint values put them."""
        robot = copy.copy(self)
        robot.description = joining.fix_bases(self.description, self.link_poses(q))
        robot.kinematics = Kinematics(robot.description)
        return robot

    def part_of(self, name: str) -> str:
        """Returns which of `parts` a link's or joint's name belongs to, or "" if none."""
        return next((part for part in self.parts if name.startswith(f"{part}/")), "")

    @property
    def rest(self) -> Floats:
        """The joint values that are as near 0 as the limits allow, (joints,)."""
        lower, upper = self.joint_limits.T
        return np.clip(np.zeros(len(lower)), lower, upper)

    def by_joint(self, given: Mapping[str, float]) -> dict[str, float]:
        """Returns those values that are for its joints.

        A joint's name in its own URDF stands for it in each of `parts`, unless its full name is
        given too.
        """
        found = {}
        for name in self.joint_names:
            own = name.removeprefix(f"{self.part_of(name)}/")
            if name in given or own in given:
                found[name] = given[name if name in given else own]
        return found

    @property
    def name(self) -> str:
        """The robot's name in the URDF."""
        return self.description.name

    @property
    def root(self) -> str:
        """The name of the link that is no joint's child."""
        return self.description.root

    @property
    def link_names(self) -> list[str]:
        """The names of all links, with geometry or without, depth first from the root."""
        return list(self.description.links)

    @property
    def joint_names(self) -> list[str]:
        """The names of the movable joints that mimic no other. Every `q` is in this order."""
        return list(self.kinematics.names)

    @property
    def joint_limits(self) -> Floats:
        """The lower and upper limits in radians or metres, (joints, 2); infinite where none."""
        return self.kinematics.limits.copy()

    @property
    def velocity_limits(self) -> Floats:
        """The highest speeds in rad/s or m/s, (joints,); infinite where the URDF gives none or 0.

        A joint's limit is lowered where a joint that mimics it would exceed its own.
        """
        return self.kinematics.velocity_limits.copy()

    @property
    def groups(self) -> dict[str, list[str]]:
        """The SRDF's groups, each as its joints in the order of `joint_names`."""
        groups = self.semantics.groups.items()
        return {name: self.kinematics.variables_of(group.joints) for name, group in groups}

    @property
    def group_links(self) -> dict[str, list[str]]:
        """The links that each of the SRDF's groups moves, which MoveIt checks for that group."""
        return {name: list(group.links) for name, group in self.semantics.groups.items()}

    @property
    def named_poses(self) -> dict[str, dict[str, float]]:
        """The SRDF's poses, each a mapping from joint names to values that serves as a `q`.

        Poses that several groups call by one name are listed as "group/name". The plain name then
        stands for all of them together, unless they disagree about a joint.
        """
        return {name: dict(pose) for name, pose in self.semantics.named_poses.items()}

    def link_poses(self, q: JointValues) -> dict[str, Floats]:
        """Returns each link's (4, 4) pose in the root's frame.

        Args:
            q: Joint values in radians or metres: (joints,) in the order of `joint_names`, or a
                mapping from names. Joints that a mapping leaves out are at 0.
        """
        stack = self.kinematics.link_poses(self.kinematics.vector(q))
        return dict(zip(self.kinematics.mounts, stack, strict=True))

    def random_configurations(self, count: int, seed: int | None = None) -> Floats:
        """Returns joint values drawn uniformly within the limits, (count, joints).

        A joint without limits gets half a turn, or 1 m, each way.

        Args:
            count: The number of configurations.
            seed: An integer from 0 up for repeatable results, or None for fresh ones.
        """
        lower, upper = self.kinematics.limits.T
        reach = np.where(self.kinematics.turns, np.pi, 1.0)
        free = ~(upper <= lower + 1e6) | ~np.isfinite(lower)
        lower, upper = np.where(free, -reach, lower), np.where(free, reach, upper)
        shape = int(values.number(count, "count")), len(reach)
        try:
            random = np.random.default_rng(seed)
        except (TypeError, ValueError):
            raise VertexRayError(f"seed must be an integer from 0 up; got {seed!r}") from None
        try:
            return random.uniform(lower, upper, shape)
        except MemoryError:
            raise VertexRayError(f"{shape[0]:,} configurations do not fit in memory") from None

    def __repr__(self) -> str:
        return f"<Robot {self.name}: {len(self.elements)} bodies, {len(self.joint_names)} joints>"


def _placed(name: str, entry: object) -> tuple[Robot, Floats | None]:
    with about(f"robot '{name}'"):
        if not (
            isinstance(entry, tuple | list) and len(entry) == 2 and isinstance(entry[0], Robot)
        ):
            raise VertexRayError(f"expected (robot, pose), with a Robot first; got {entry!r}")
        return entry[0], None if entry[1] is None else poses.rigid(entry[1])


def _open_shell_warning(source: sources.GeometrySource, mesh: Mesh) -> list[str]:
    """Returns a warning if a link's mesh is a surface that lids would make a solid."""
    if mesh.is_solid or not Mesh(mesh.vertices, mesh.faces, solid=True).is_solid:
        return []
    return [
        f"{source} has a wide opening, so a body wholly inside it counts as clear; "
        "close the mesh, or name the link in Robot.load's solid_links"
    ]
