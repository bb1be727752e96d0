"""Where joint values put the links and what they carry."""

from ..errors import VertexRayError
from ..geometry.poses import inverse
from ..values import Floats
from .builder import SceneBuilder


def link_poses(builder: SceneBuilder, q: Floats) -> dict[str, Floats]:
    """Returns the world pose of each link of the URDF, with the joints at `q`."""
    if builder.robot is None:
        return {}
    kinematics = builder.robot.kinematics
    return dict(zip(kinematics.mounts, builder.base @ kinematics.link_poses(q), strict=True))


def place_robot(builder: SceneBuilder, q: Floats) -> None:
    """Places each body that a link of the URDF holds."""
    poses = link_poses(builder, q)
    held = [body for body in builder.bodies.robot_bodies if body.holder in poses]
    builder.place(
        [builder.slot(body.name) for body in held],
        [poses[body.holder] @ body.holder_from_body for body in held],
    )


def holder_pose(builder: SceneBuilder, holder: str, q: Floats) -> Floats:
    """Returns a holder's world pose. One outside the URDF is found from a body that it holds."""
    poses = link_poses(builder, q)
    if holder in poses:
        return poses[holder]
    for body in builder.bodies.robot_bodies:
        if body.holder == holder and (pose := builder.pose(body.name)) is not None:
            return pose @ inverse(body.holder_from_body)
    raise VertexRayError(f"'{holder}' has no pose, so nothing can be placed by it")
