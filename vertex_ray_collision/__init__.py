"""Tells a robot whether it is touching anything.

Lengths are metres and angles radians. A pose is a 4x4 array, world from body. Importing this
package needs no ROS.
"""

from .control.guard import Guard
from .control.safety_filter import Step
from .errors import VertexRayError, VertexRayWarning
from .from_params import guard_from_params, scene_from_params
from .geometry.cloud import Cloud
from .geometry.mesh import Mesh
from .robot.robot import Robot
from .scene.distances import Distances
from .scene.pair import check_pair, distance
from .scene.results import Clearance, Contact, Hits, Motion, RayKind, Report
from .scene.scene import Scene
from .scene.trajectory import TrajectoryCheck
from .sensing.sensor import Sensor

__all__ = [
    "Clearance",
    "Cloud",
    "Contact",
    "Distances",
    "Guard",
    "Hits",
    "Mesh",
    "Motion",
    "RayKind",
    "Report",
    "Robot",
    "Scene",
    "Sensor",
    "Step",
    "TrajectoryCheck",
    "VertexRayError",
    "VertexRayWarning",
    "check_pair",
    "distance",
    "guard_from_params",
    "scene_from_params",
]
