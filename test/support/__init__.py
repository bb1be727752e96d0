"""What tests of every kind use. The other modules here serve one kind each."""

from tools.shapes import ring

from .cells import names, probe_scene
from .files import BOX_STL, CASES, ROOT, mutated, written
from .meshes import blob, box, joined, plates, split
from .poses import HERE, UTM, at, random_pose
from .urdfs import GANTRY, SLIDER, cube, joint, link, urdf

__all__ = [
    "BOX_STL",
    "CASES",
    "GANTRY",
    "HERE",
    "ROOT",
    "SLIDER",
    "UTM",
    "at",
    "blob",
    "box",
    "cube",
    "joined",
    "joint",
    "link",
    "mutated",
    "names",
    "plates",
    "probe_scene",
    "random_pose",
    "ring",
    "split",
    "urdf",
    "written",
]
