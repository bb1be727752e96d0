"""The node's guard on the real monitor, without DDS and on a clock of the test's own."""

import numpy as np
import pytest

from tools.monitor_rig import MonitorRig, dotted, unhurried
from tools.trajectory_controller import TrajectoryController
from vertex_ray_collision import VertexRayError
from vertex_ray_collision.answers.observation import observation_of
from vertex_ray_collision.control.commands import from_array
from vertex_ray_collision.control.cycle import Observation
from vertex_ray_collision.control.supervisor import Supervisor
from vertex_ray_collision.demo.controller import SimulatedController
from vertex_ray_collision.robot.joint_states import JointState

from . import guarded
from .guarded import JOINTS, START

DT = 0.01
EACH_OUTPUT = pytest.mark.parametrize("output", ["position", "velocity", "trajectory"])
AWAY = [0.0, 0.5, 0.25]


class Supervised:
    """Each of `sends_tf`, `sends_states` and `runs` can be switched off."""

    def __init__(self, start=START, more=None, **guard):
        given = guarded.parameters(**{"input": "velocity", **guard})
        self.rig = MonitorRig(dotted(given) | (more or {}))
        (self.options,) = self.rig.monitor.context.settings.guards
        self.robot = self.controller(start)
        self.sends_tf = self.sends_states = self.runs = True
        self.tilt, self.error, self.other_frames = 0.0, np.zeros(3), {}
        self.qs, self.cycles, self.observation, self.order = [self.robot.q], [], Observation(), None
        self.restart()
        self.run(0.3)

    def controller(self, q):
        if self.options.output == "trajectory":
            return TrajectoryController(q)
        return SimulatedController(q, self.options.output, delay=0.02)

    def restart(self):
        self.guard = Supervisor(self.options, lambda: self.now)

    @property
    def now(self):
        return 1000 + len(self.qs) * DT

    @unhurried
    def run(self, seconds, command=None):
        for _ in range(round(seconds / DT)):
            self.qs.append(q := self.robot.advance(self.now + DT))
            if len(self.qs) % 3 == 0:
                self.rig.frames = guarded.frames(q, self.tilt) if self.sends_tf else {}
                self.rig.frames |= self.other_frames
                self.observation = observation_of(self.rig.tick(3 * DT), self.options)
            if self.sends_states:
                self.guard.feedback.receive(
                    JointState(len(self.qs), JOINTS, q + self.error), self.now
                )
            if command is not None:
                self.send(command)
            while self.runs and self.now + 1e-6 >= self.guard.output.due:
                self.cycles.append(cycle := self.guard.cycle(self.observation, self.order))
                if cycle.points:
                    self.robot.command(self._message(cycle.points), self.now)
        return self.cycles[-1]

    def send(self, command):
        """A list stands for an array on the wire."""
        try:
            if isinstance(command, list | np.ndarray):
                command = from_array(np.array(command, float), 3, self.options.input == "position")
            self.guard.receive(command)
        except VertexRayError as error:
            self.guard.reject(str(error))

    def _message(self, points):
        if self.options.output == "trajectory":
            return points
        return points[0].velocity if self.options.output == "velocity" else points[0].position

    @property
    def velocities(self):
        return np.diff(self.qs, axis=0) / DT

    def assert_smooth_and_clear(self):
        assert np.abs(np.diff(self.velocities, axis=0)).max() <= 5 * DT * 1.001
        assert np.abs(self.velocities).max() <= 1.001
        assert np.array(self.qs)[:, 0].min() > 0.005
