"""A guarded gantry before a depth camera, on the node's monitor and supervisor, without DDS."""

import math

import numpy as np

from tools.monitor_rig import MonitorRig, root_frames, unhurried
from tools.sensor_messages import camera_info_message, depth_message
from vertex_ray_collision import Robot
from vertex_ray_collision.answers.observation import observation_of
from vertex_ray_collision.control.commands import from_array
from vertex_ray_collision.control.supervisor import Supervisor
from vertex_ray_collision.robot.joint_states import JointState

from . import at, cube, joint, link, urdf

# A 4 cm cube that slides along x and y.
XY_STAGE = urdf(
    *(link("base"), link("rail"), link("tool", cube(0.04))),
    joint("base", "rail", "prismatic", axis="1 0 0"),
    joint("rail", "tool", "prismatic", axis="0 1 0"),
)
# Each camera's link, and its optical frame there. One looks along x, and the other down.
CAMERAS = {
    "wrist": ("tool", at(-0.05, 0, 0.08, (-math.pi / 2, 0, -math.pi / 2))),
    "above": ("base", at(0.5, 0, 0.8, (math.pi, 0, 0))),
}
FLOOR, FAR_WALL = ((0, 0, -0.35), (6, 6, 0.1)), ((2, 0, 0), (0.1, 6, 6))  # centre and size
WIDTH, HEIGHT, FOCAL, MIN_RANGE = 96, 72, 80.0, 0.2
_V, _U = np.mgrid[:HEIGHT, :WIDTH] + 0.5
RAYS = np.stack([(_U - WIDTH / 2) / FOCAL, (_V - HEIGHT / 2) / FOCAL, np.ones(_U.shape)], axis=-1)
DT, _STEPS = 0.025, 4  # of the guard, and how many of them a frame takes


def render(pose, boxes):
    """The depths of boxes, by the slab test; 0 where there is none or it is too near."""
    rays, depths = np.moveaxis(RAYS @ pose[:3, :3].T, -1, 0), np.full(_U.shape, np.inf)
    for centre, size in boxes:
        ends = (np.add(centre, np.multiply(size, side)) - pose[:3, 3] for side in (-0.5, 0.5))
        a, b = (end[:, None, None] / rays for end in ends)
        near, far = np.minimum(a, b).max(axis=0), np.maximum(a, b).min(axis=0)
        depths = np.where((near <= far) & (near > 0), np.minimum(depths, near), depths)
    return np.where((depths < MIN_RANGE) | np.isinf(depths), 0, depths)


def modelled(**boxes):
    """The parameters for some boxes."""
    keys = {name: {"box": list(size), "xyz": list(xyz)} for name, (xyz, size) in boxes.items()}
    return {"obstacles": {name: {**own, "frame": "base"} for name, own in keys.items()}}


class Watched:
    """The robot is at once where the guard sends it.

    Attributes:
        boxes: What the camera sees besides the tool.
        message: Makes a frame's message of its depths.
    """

    def __init__(self, camera, boxes, start=(0.0, 0.0), more=None, text=XY_STAGE, **keys):
        self.robot, self.camera, self.boxes = Robot.load(text), camera, list(boxes)
        self.joints = self.robot.joint_names
        given = {
            "robot_description": text,
            "sensors": {"eye": {"topic": "/depth", "type": "depth", **keys}},
            "guard": {"joints": self.joints, "max_acceleration": 5.0, "rate": 1 / DT},
        }
        self.rig = MonitorRig(given | (more or {}))
        self.path, self.verdicts, self.noise = [np.array(start, float)], [], 0.001
        self.message = lambda depths: depth_message(depths, "eye", self.rig.now)
        self._random = np.random.default_rng(0)
        self._guard = Supervisor(self.rig.monitor.context.settings.guards[0], lambda: self._now)

    @property
    def q(self):
        return self.path[-1]

    @property
    def states(self):
        return [verdict.state for verdict in self.verdicts]

    def gaps(self, box):
        """The true gap between the tool and a box at each step; negative in contact."""
        places = np.c_[np.array(self.path)[:, :2], np.zeros(len(self.path))]
        apart = np.abs(places - box[0]) - np.divide(box[1], 2) - 0.02
        return np.linalg.norm(np.maximum(apart, 0), axis=1) + np.minimum(apart.max(axis=1), 0)

    def ready(self):
        self.run(0.5, self.q)
        assert self.states[-1] == "clear", self.verdicts[-1].causes
        self.verdicts.clear()
        return self

    @unhurried
    def run(self, seconds, command=None):
        """Returns the guard's last cycle."""
        guard = self._guard
        for _ in range(round(seconds / DT)):
            if len(self.path) % 2:
                self._tick()
            guard.feedback.receive(JointState(len(self.path), self.joints, self.q), self._now)
            if command is not None:
                guard.receive(from_array(np.array(command, float), len(self.joints), True))
            cycle = guard.cycle(self._observation)
            self.path.append(cycle.points[0].position if cycle.points else self.q)
        return cycle

    def drawn(self):
        return [((*self.q[:2], 0), (0.04,) * 3), *self.boxes]

    @property
    def _now(self):
        return 1000 + len(self.path) * DT

    def _tick(self):
        rig, (parent, mount) = self.rig, CAMERAS[self.camera]
        if len(self.path) % _STEPS == 3:  # of the robot as TF last had it
            self.path.append(self._shown)
            depths = render(self.robot.link_poses(self.q)[parent] @ mount, self.drawn())
            self.path.pop()
            depths += self._random.normal(0, self.noise, depths.shape) * (depths > 0)
            if "/camera_info" in rig.monitor.topics:
                rig.send("/camera_info", camera_info_message(WIDTH, HEIGHT, FOCAL, ""))
            rig.send("/depth", self.message(depths))
        rig.frames, self._shown = root_frames(self.robot, self.q) | {"eye": (parent, mount)}, self.q
        rig.tick(2 * DT - 1e-3)
        self.verdicts.append(rig.tick(1e-3))
        self._observation = observation_of(self.verdicts[-1], self._guard.options)
