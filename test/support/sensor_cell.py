"""A monitor with a cube on a rail and the sensor `eye`, and frames to show it."""

from tools.monitor_rig import MonitorRig
from tools.sensor_messages import cloud_message
from vertex_ray_collision.display.clouds import sensor_points
from vertex_ray_collision.wire.cdr import SECOND

from . import HERE, SLIDER

FAR = [[0.0, 3.0, 0.0]]
NEAR = [[0.035, 0.0, 0.0]]  # 25 mm from the cube's face


def slider(more=None, **keys):
    """The 2 cm cube at the origin, and a sensor there."""
    sensors = {"eye": {"topic": "/points", **keys}}
    rig = MonitorRig({"robot_description": SLIDER, "sensors": sensors, **(more or {})})
    rig.frames = {"cube": ("rail", HERE), "eye": ("rail", HERE)}
    rig.states(0.2)
    return rig


def show(rig, points, age=0.0, frame="eye", topic="/points", publisher=""):
    rig.send(topic, cloud_message(points, frame, rig.now - int(age * SECOND)), publisher)


def settle(rig, points=FAR, **options):
    rig.states(0.08, lambda: show(rig, points, **options))
    rig.tick()
    return rig.tick()


def sensed_points(verdict, name="eye"):
    return sensor_points(verdict, name).view("<f4").reshape(-1, 3)
