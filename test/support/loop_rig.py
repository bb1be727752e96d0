"""The node's guard on the real monitor, without DDS and on a clock of the test's own."""

from unittest.mock import patch

import numpy as np
import pytest

from tools.monitor_rig import MonitorRig, dotted
from vertex_ray_collision.control.loop import GuardLoop
from vertex_ray_collision.control.search import Search
from vertex_ray_collision.demo.controller import SimulatedController
from vertex_ray_collision.monitor.sight import sight_of

from . import guarded
from .guarded import JOINTS, START

DT = 0.004
EACH_OUTPUT = pytest.mark.parametrize("output", ["position", "velocity"])
AWAY = [0.0, 0.5, 0.25]


class LoopRig:
    """Each of `ticks`, `sends_tf` and `sends_states` can be switched off."""

    def __init__(self, start=START, more=None, **guard):
        given = guarded.parameters(**{"timeout": 0.02, "input": "velocity", **guard})
        self.rig = MonitorRig(dotted(given) | (more or {}))
        self.options = self.rig.monitor.context.settings.guard
        self.loop = GuardLoop(self.options)
        self.robot = SimulatedController(start, self.options.output, delay=0.016)
        self.ticks = self.sends_tf = self.sends_states = True
        self.tilt, self.error, self.other_frames = 0.0, np.zeros(3), {}
        self.qs, self.cycles = [self.robot.q], []
        self.run(0.2)

    @property
    def now(self):
        """The time of the next cycle."""
        return 1000 + len(self.qs) * DT

    @patch.object(Search, "_time_left", lambda _: 60.0)  # a busy machine must not make a step late
    def run(self, seconds, command=None):
        for _ in range(round(seconds / DT)):
            now = self.now
            self.qs.append(q := self.robot.advance(now))
            if len(self.qs) % 8 == 0:
                self.rig.frames = guarded.frames(q, self.tilt) if self.sends_tf else {}
                self.rig.frames |= self.other_frames
                verdict = self.rig.tick(8 * DT)
                if self.ticks:
                    self.loop.sight = sight_of(verdict, self.rig.monitor.context, self.options)
            if self.sends_states:
                self.loop.feedback.receive(len(self.qs), JOINTS, q + self.error, now)
            if command is not None:
                self.loop.commands.receive(np.array(command, float), now)
            self.cycles.append(cycle := self.loop.cycle(now))
            if cycle.output is not None:
                self.robot.command(cycle.output, now)
        return cycle

    @property
    def velocities(self):
        return np.diff(self.qs, axis=0) / DT

    def assert_smooth_and_clear(self):
        assert np.abs(np.diff(self.velocities, axis=0)).max() <= 5 * DT * 1.001
        assert np.abs(self.velocities).max() <= 1.001
        assert np.array(self.qs)[:, 0].min() > 0.005
