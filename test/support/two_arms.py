"""Two of the demo's arms that face each other, as two robot_state_publishers give them."""

import math

from tools.monitor_rig import joint_frames
from vertex_ray_collision import Robot
from vertex_ray_collision.demo.scenes import DATA

from . import at

URDF = (DATA / "arm.urdf").read_text()
ARM = Robot.load(URDF)
BASES = {"left": at(-0.5), "right": at(0.5, rpy=(0, 0, math.pi))}
UP, OUT = [0.0, 0.0, 0.1, 0.0], [0.0, 0.6, 1.0, 0.0]  # two arms that are OUT touch


def arm_frames(prefix, q):
    frames = joint_frames(ARM, q).items()
    return {prefix + child: (prefix + parent, pose) for child, (parent, pose) in frames}


def frames(left, right, bases=BASES, prefix="{}/"):
    found = {}
    for (name, base), q in zip(bases.items(), (left, right), strict=True):
        own = prefix.format(name)
        found |= {f"{own}base": ("world", base), **arm_frames(own, q)}
    return found
