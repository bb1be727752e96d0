"""The scene and the robot's state at one moment, for questions about other joint values."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from ..errors import VertexRayError, listed
from ..inputs.source import Context
from ..robot.robot import Robot
from ..scene.scene import Scene
from ..scene.snapshot import Snapshot
from ..values import Floats
from ..world.cause import Cause
from .riders import Riders, Rules, mount
from .start_state import RecentMotion


@dataclass(frozen=True, eq=False)
class Present:
    """What a what-if question starts from. It never changes, so other threads may answer.

    Attributes:
        placed: The scene as TF has it.
        link_poses: The URDF's links that have a fresh pose, with geometry or without.
        riders: The bodies that only TF joins to a link.
        clearance_limit: The parameter of that name.
        motion: How the robot has just moved, if that was asked for.
    """

    placed: Snapshot
    causes: list[Cause]
    link_poses: Mapping[str, Floats]
    riders: Riders
    clearance_limit: float
    motion: RecentMotion | None = None

    @staticmethod
    def of(context: Context, placed: Snapshot, causes: list[Cause]) -> Present:
        """Look up the links of a scene that has just been placed."""
        link_poses = context.fresh_poses(context.scene.fixed_frame, context.scene.link_frames, {})
        riders, limit = Riders.of(context, placed), context.settings.clearance_limit
        return Present(placed, causes, link_poses, riders, limit)

    @property
    def robot(self) -> Robot:
        """The robot. Raises VertexRayError if there is no URDF."""
        if self.placed.robot is None:
            raise VertexRayError("this needs a URDF; set robot_description")
        return self.placed.robot

    @property
    def doubt(self) -> str:
        """Why a query with joint values could miss a collision, if it could."""
        links = self.placed.robot.description.links if self.placed.robot else {}
        jointed = {body.name for body in self.placed.robot_bodies if body.holder in links}
        relevant = (c for c in self.causes if not c.bodies or not jointed.issuperset(c.bodies))
        return str(next(relevant, ""))

    def snapshot(self) -> Snapshot:
        """Return the scene for queries with joint values.

        The URDF's links need no poses, since those values give them; all else does. A body outside
        the URDF rides on the link above it in TF, or else stays where it is.

        Raises:
            VertexRayError: The scene is not known, with the cause.
        """
        if doubt := self.doubt:
            raise VertexRayError(doubt)
        return self.known_part()

    def known_part(self, base: Floats | None = None) -> Snapshot:
        """Return what `snapshot` does, even in `doubt`. It can only show collisions.

        Args:
            base: The pose of the root link, if it is to be elsewhere than TF has it.
        """
        builder = self.placed.edit()
        builder.set_base(self._pose_of(self.robot.root) if base is None else base)
        riders = self.riders.jointed if base is None else self.riders.with_base(self.placed)
        rules: Rules = []
        for name, link in riders.items():
            rules += mount(builder, self.placed, name, link, self._pose_of(link))
        if rules:
            builder.configure(builder.options, [*builder.rules, *rules])
        return builder.snapshot()

    def joint_values(self, given: Collection[str] = (), holders: Iterable[str] = ()) -> Floats:
        """Return the present joint values by TF, (joints,), with 0 for those that do not matter.

        Args:
            given: The joints that the caller has values for, which TF then need not know.
            holders: Further links whose poses matter.

        Raises:
            VertexRayError: TF does not give some other joint that moves a body.
        """
        kinematics = self.robot.kinematics
        if all(name in given for name in kinematics.names):
            return np.zeros(len(kinematics.names))
        known = kinematics.joint_values(self.link_poses)
        links = {
            *(body.holder for body in self.placed.robot_bodies),
            *self.riders.jointed.values(),
            *holders,
        }
        needed = kinematics.joints_moving(links & self.robot.description.links.keys())
        if lost := [name for name in needed if name not in known and name not in given]:
            raise VertexRayError(
                f"the request leaves out {listed(lost)}, whose present positions are not known "
                "from TF; include them"
            )
        return kinematics.vector(known)

    def scene(self) -> Scene:
        """Return a Scene of the caller's own. Raises VertexRayError while the answer is unknown."""
        if self.causes:
            raise VertexRayError(f"the scene is not known: {self.causes[0]}")
        return Scene.from_snapshot(self.snapshot(), self.joint_values())

    def _pose_of(self, link: str) -> Floats:
        if link not in self.link_poses:
            raise VertexRayError(f"the link '{link}' has no fresh pose in the fixed frame")
        return self.link_poses[link]
