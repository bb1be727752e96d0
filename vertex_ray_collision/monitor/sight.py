"""Hands the guard the scene of a verdict, if that is complete."""

from collections.abc import Collection
from functools import partial

from ..control.loop import Sight
from ..errors import explain
from ..wire.cdr import SECOND
from .present import Present
from .source import Context
from .verdict import Verdict


def sight_of(verdict: Verdict, context: Context, guarded: Collection[str]) -> Sight:
    """Return what the guard may go by. Call it in the tick that gave the verdict; it never raises.

    Any cause of `unknown` counts, also beside a collision. A collision alone does not, since the
    robot must be able to back off.
    """
    try:
        if verdict.causes or verdict.snapshot is None:
            return Sight(problem=f"the scene is unknown: {verdict.causes[0]}")
        present = Present.of(context, verdict.snapshot, [], None)
        scene, robot = present.snapshot(), present.robot
        holders = {body.holder for body in scene.robot_bodies} & robot.description.links.keys()
        names = [name for name in robot.kinematics.joints_moving(holders) if name not in guarded]
        joints = {joint.name: joint for joint in robot.description.joints}
        own = [joints.get(name) or joints[name.rpartition("/")[0]] for name in names]
        links = {link for joint in own for link in (joint.parent, joint.child)}
        poses = {link: pose for link, pose in present.link_poses.items() if link in links}
        by_tf = robot.kinematics.joint_values(poses)
        others = {name: by_tf.get(name) for name in names}
        all_by_tf = partial(robot.kinematics.joint_values, present.link_poses)
        return Sight(scene, "", verdict.expires / SECOND, others, all_by_tf)
    except Exception as error:
        return Sight(problem=f"the scene is unknown: {explain(error)}")
