"""Poses a scene's frames without TF, from joint values and the poses that a user gives."""

from collections.abc import Mapping
from dataclasses import dataclass

from ..errors import VertexRayError
from ..geometry.poses import IDENTITY
from ..robot.robot import Robot
from ..values import Floats
from .framed_scene import FramedScene


@dataclass(frozen=True)
class GivenFrames:
    """The poses of frames that are no links, relative to the robot's root or else the fixed frame.

    Attributes:
        syntax: How the user gives a pose, with {} for the frame's name.
    """

    poses: Mapping[str, Floats]
    syntax: str

    def robot_of(self, scene: FramedScene) -> Robot | None:
        """Returns the scene's robot. Several are fixed at the poses of their bases."""
        robot = scene.robot
        if not (robot and robot.parts):
            return robot
        known = {**self.poses, scene.fixed_frame: IDENTITY}
        bases = {link: self._pose(known, frame, link) for link, frame in scene.cell.bases.items()}
        return robot.with_fixed_bases(robot.kinematics.joint_values({robot.root: IDENTITY} | bases))

    def all_poses(self, scene: FramedScene, links: Mapping[str, Floats]) -> dict[str, Floats]:
        """Returns the pose of each of the scene's frames, given those of the robot's links."""
        known = {frame: links[link] for link, frame in scene.link_frames.items()}
        known = known or {scene.fixed_frame: IDENTITY}
        bases = set(scene.cell.bases.values()) - {scene.fixed_frame}
        for frame in self.poses.keys() & known.keys():
            if not (frame in bases and scene.robot and scene.robot.parts):
                raise VertexRayError(f"{self.syntax.format(frame)}: that frame already has a pose")
        known = {**self.poses, **known}
        return {
            it.name: self._pose(known, it.name, next(scene.names_on(it))) for it in scene.frames
        }

    def _pose(self, known: Mapping[str, Floats], frame: str, body: str) -> Floats:
        if frame not in known:
            raise VertexRayError(
                f"'{body}' is in frame '{frame}', which only TF knows; "
                f"say where it is with {self.syntax.format(frame)}"
            )
        return known[frame]
