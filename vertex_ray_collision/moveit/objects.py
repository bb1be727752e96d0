"""The objects of a planning scene, in the world or attached to a link."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from ..errors import VertexRayError
from ..geometry.poses import IDENTITY
from ..inputs.shapes import Elements, Shape
from ..values import Floats
from . import shapes
from .messages import pose_of

OCTOMAP = "<octomap>"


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
    def of(message: Any) -> SceneObject:
        """Return what a CollisionObject describes, posed in its header's frame.

        Raises:
            VertexRayError: It has no shapes, or its lists do not fit together.
        """
        parts: list[Shape] = []
        poses: list[Floats] = []
        for shape_of, given, their_poses in (
            (shapes.primitive, message.primitives, message.primitive_poses),
            (shapes.mesh, message.meshes, message.mesh_poses),
            (shapes.plane, message.planes, message.plane_poses),
        ):
            if len(their_poses) > len(given):
                raise VertexRayError("it has more shape poses than shapes; give one pose for each")
            parts += map(shape_of, given)
            poses += [*map(pose_of, their_poses), *[IDENTITY] * (len(given) - len(their_poses))]
        if not parts:
            raise VertexRayError("it has no shapes; give a primitive, a mesh or a plane")
        if len(message.subframe_poses) > len(message.subframe_names):
            raise VertexRayError("it has more subframe poses than names; give one name for each")
        subframes = zip(message.subframe_names, map(pose_of, message.subframe_poses), strict=False)
        pose = pose_of(message.pose)
        if len(parts) == 1 and pose is IDENTITY:  # MoveIt then promotes the shape's
            pose, poses = poses[0], [IDENTITY]
        return SceneObject(pose, tuple(parts), tuple(poses), dict(subframes))

    def is_like(self, other: SceneObject) -> bool:
        """Return whether another object is this one, sent again."""
        return self._content() == other._content()

    def _content(self) -> object:
        poses = [one.tobytes() for one in (self.pose, *self.shape_poses, *self.subframes.values())]
        return self.shapes, poses, list(self.subframes), self.link, self.touch_links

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
    def cost(self) -> int:
        """About how many triangles `elements` would have to make."""
        return sum(shape.cost for shape in set(self.shapes)) + len(self.shapes)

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
