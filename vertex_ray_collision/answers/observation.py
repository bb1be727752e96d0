"""Hands the guard the scene of a world state, if that is complete."""

from functools import lru_cache, partial

from ..control.cycle import Observation
from ..control.options import GuardOptions
from ..errors import explain
from ..robot.description import Joint
from ..robot.misfit import JointMisfit
from ..wire.cdr import SECOND
from ..world.state import WorldState

_misfit_of = lru_cache(4)(JointMisfit)  # a process may hold several nodes


def observation_of(world: WorldState, options: GuardOptions) -> Observation:
    """Return what the guard may go by. This never raises.

    Any cause of `unknown` counts, also beside a collision. A collision alone does not, since the
    robot must be able to back off.
    """
    try:
        if world.causes or world.snapshot is None:
            return Observation(problem=f"the scene is unknown: {world.causes[0]}")
        scene, robot = world.what_if(), world.robot
        holders = {body.holder for body in scene.robot_bodies} & robot.description.links.keys()
        if misfit := _misfit_of(robot).find(world.joints.link_poses, holders, options.margin / 2):
            return Observation(problem=_explain_misfit(misfit))
        moving = robot.kinematics.joints_moving(holders)
        names = [name for name in moving if name not in options.joints]
        joints = {joint.name: joint for joint in robot.description.joints}
        own = [joints.get(name) or joints[name.rpartition("/")[0]] for name in names]
        links = {link for joint in own for link in (joint.parent, joint.child)}
        poses = {link: pose for link, pose in world.joints.link_poses.items() if link in links}
        by_tf = robot.kinematics.joint_values(poses)
        others = {name: by_tf.get(name) for name in names}
        all_by_tf = partial(robot.kinematics.joint_values, world.joints.link_poses)
        return Observation(
            scene, "", world.expires / SECOND, others, all_by_tf, age_of=world.age_of
        )
    except Exception as error:
        return Observation(problem=f"the scene is unknown: {explain(error)}")


def _explain_misfit(joint: Joint) -> str:
    fix = "give this node the same URDF as robot_state_publisher"
    if joint.mimic:
        fix += ", and if the joint does not follow its <mimic>, remove that tag"
    return f"TF puts the link '{joint.child}' where the URDF's joint '{joint.name}' cannot; {fix}"
