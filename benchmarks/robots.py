"""The real robots of example-robot-data, which the tests use too."""

import sysconfig
import warnings
from functools import cache
from pathlib import Path
from xml.etree import ElementTree

from vertex_ray_collision import Robot, VertexRayWarning

SHARE = Path(sysconfig.get_path("purelib"), "cmeel.prefix", "share")
FOLDER = SHARE / "example-robot-data" / "robots"
URDFS = {
    "Panda": FOLDER / "panda_description/urdf/panda.urdf",
    "UR5": FOLDER / "ur_description/urdf/ur5_robot.urdf",
    "xArm7": FOLDER / "xarm_description/urdf/xarm7.urdf",
    "Talos": FOLDER / "talos_data/robots/talos_reduced.urdf",
    "G1": FOLDER / "g1_description/urdf/g1_29dof_rev_1_0.urdf",
    "Go1": FOLDER / "go1_description/urdf/go1.urdf",
    "A1": FOLDER / "a1_description/urdf/a1.urdf",
}
_SRDFS = {"Panda": "panda.srdf", "UR5": "ur5.srdf", "xArm7": "xarm7.srdf"}
MESH_ROBOTS = ("Panda", "UR5", "xArm7", "Talos", "G1")
ARMS = MESH_ROBOTS[:3]


def srdf(name: str) -> Path:
    """The SRDF of one of ARMS."""
    return URDFS[name].parents[1] / "srdf" / _SRDFS[name]


def visuals_only(name: str) -> str:
    """The text of a URDF, without its collision geometry."""
    urdf = ElementTree.parse(URDFS[name]).getroot()
    for link in urdf.iter("link"):
        for collision in link.findall("collision"):
            link.remove(collision)
    return ElementTree.tostring(urdf, encoding="unicode")


def load_quietly(urdf: Path | str, srdf: Path | None = None, **options: object) -> Robot:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", VertexRayWarning)
        return Robot.load(urdf, srdf, [SHARE], **options)


@cache
def load(name: str) -> Robot:
    """Without its SRDF."""
    return load_quietly(URDFS[name])
