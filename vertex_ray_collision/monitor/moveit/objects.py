"""The objects of a planning scene, in the world or attached to a link."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import zip_longest

import numpy as np

from ... import limits
from ...errors import VertexRayError
from ...geometry.poses import IDENTITY, from_quaternions
from ...values import Floats
from ...wire.moveit import CollisionObject, Pose
from .shapes import Elements, Shape, shape_of

OCTOMAP = "<octomap>"
DEFAULT_POSE = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0)


@dataclass(frozen=True, eq=False)
class SceneObject:
    """Shapes that move as one.

    Attributes:
        pose: The object's pose in its link, or in the planning frame if it has none.
        shape_poses: The pose of each shape in the object's frame, as are those of `subframes`.
    """

    pose: Floats
    shapes: tuple[Shape, ...]
    shape_poses: tuple[Floats, ...]
    subframes: Mapping[str, Floats] = field(default_factory=dict)
    link: str = ""
    touch_links: frozenset[str] = frozenset()

    @staticmethod
    def of(message: CollisionObject) -> SceneObject:
        """Return what a message describes, posed in its header's frame.

        Raises:
            VertexRayError: It has no shapes, or its lists do not fit together.
        """
        shapes: list[Shape] = []
        poses: list[Floats] = []
        for of_kind, their_poses in zip(message.shapes, message.shape_poses, strict=True):
            if len(their_poses) > len(of_kind):
                raise VertexRayError("it has more shape poses than shapes; give one pose for each")
            shapes += [shape_of(shape) for shape in of_kind]
            poses += [
                pose_of(pose or DEFAULT_POSE) for _, pose in zip_longest(of_kind, their_poses)
            ]
        if not shapes:
            raise VertexRayError("it has no shapes; give a primitive, a mesh or a plane")
        if len(message.subframe_poses) > len(message.subframe_names):
            raise VertexRayError("it has more subframe poses than names; give one name for each")
        subframes = zip(message.subframe_names, map(pose_of, message.subframe_poses), strict=False)
        pose = pose_of(message.pose)
        if len(shapes) == 1 and message.pose == DEFAULT_POSE:  # MoveIt then promotes the shape's
            pose, poses = poses[0], [IDENTITY]
        return SceneObject(pose, tuple(shapes), tuple(poses), dict(subframes))

    def moved(self, by: Floats) -> SceneObject:
        """Return the object with `by` applied to its pose."""
        return replace(self, pose=by @ self.pose)

    def attached_to(self, link: str, touch_links: Iterable[str]) -> SceneObject:
        """Return the object as a link holds it. Its pose must be in that link's frame already."""
        return replace(self, link=link, touch_links=frozenset(touch_links))

    def with_shapes_of(self, other: SceneObject) -> SceneObject:
        """Return the object with the shapes of another after its own."""
        poses = self.shape_poses + other.shape_poses
        return replace(self, shapes=self.shapes + other.shapes, shape_poses=poses)

    @property
    def unbuilt_cost(self) -> int:
        """About how many triangles `elements` would have to make."""
        return sum(shape.cost for shape in set(self.shapes) if shape.elements is None)

    @property
    def error(self) -> str:
        """Why `elements` has left a shape out, if it has."""
        return next((shape.error for shape in self.shapes if shape.error), "")

    def elements(self) -> Elements:
        """Return the meshes of all good shapes, in the object's frame."""
        return tuple(
            replace(element, body_from_mesh=pose @ element.body_from_mesh)
            for shape, pose in zip(self.shapes, self.shape_poses, strict=True)
            for element in shape.build()
        )


def pose_of(given: Pose) -> Floats:
    """Return a message's pose as a matrix. A zero quaternion is no turn, as in MoveIt."""
    if given == DEFAULT_POSE:
        return IDENTITY
    if not math.hypot(*given) <= limits.COORDINATE:
        raise VertexRayError("a pose holds NaN or an infinite or huge number; give metres")
    length = math.hypot(*given[3:])
    turn = [part / length for part in given[3:]] if length else DEFAULT_POSE[3:]
    pose: Floats = from_quaternions(np.array([[*given[:3], *turn]]))[0]
    return pose
