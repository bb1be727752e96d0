"""Histories of a gantry that a careless commander drives, through the guard, at thin walls."""

from typing import Any

import numpy as np

from vertex_ray_collision import VertexRayError
from vertex_ray_collision.answers import observation
from vertex_ray_collision.answers.verdict import CLEAR, Verdict
from vertex_ray_collision.control.commands import from_array
from vertex_ray_collision.control.cycle import Observation
from vertex_ray_collision.control.supervisor import Supervisor
from vertex_ray_collision.demo.controller import SimulatedController
from vertex_ray_collision.geometry.poses import from_rpy
from vertex_ray_collision.robot.joint_states import JointState
from vertex_ray_collision.wire import markers
from vertex_ray_collision.wire.markers import Action, Marker

from ..monitor_rig import MonitorRig, unhurried
from .history import CALM, WARM_UP, History, robot
from .terms import Outcome, ViolationError

_JOINTS, _OBSTACLES = ["x", "y"], "~/obstacles"
_CYCLE = 10  # milliseconds
_HALF = 0.051  # of the robot's cube and a wall together
_PANE = 0.3  # the x of a wall that is there from the start
_WARNING = 0.6  # metres from the robot, at which a second wall is put up
_BRAKING = 900  # milliseconds in which the slowest servo comes to rest
_HOME = np.array([0.1, 0.0])


class GuardHistory(History):
    """The robot must touch nothing, keep its speed limit, and stand while the scene is unknown.

    In place of a collision, a second wall is put up at `start`.
    """

    TICKS = (30, 50)

    def __init__(self, seed: int, tell: Any = None) -> None:
        self._input, self._output = (("position", "velocity")[seed >> bit & 1] for bit in (0, 1))
        super().__init__(seed, tell)
        chance, lag, sag = self.chance, np.zeros(2), np.zeros(2)
        if self._output == "position" and chance.random() < 0.7:
            lag = np.array([chance.uniform(0.02, 0.15) for _ in _JOINTS])
            sag = np.array([chance.uniform(-0.004, 0.004) for _ in _JOINTS])
        delay = chance.choice([0.01, 0.02])
        self._robot = SimulatedController(_HOME, self._output, delay, lag, lambda _: sag)
        self._now, self._speed = 0, 0.0
        self._target, self._command_period = _HOME, chance.choice([10, 20, 50])
        self._wall: float | None = None
        self._reading, self._unknown_since = (0, _HOME), None
        self._start_guard()
        self.list_publishers(_OBSTACLES, "perception")
        self.tell(f"{self._input} in, {self._output} out, lags of {lag} s, sagging by {sag} m")

    def possible_faults(self) -> list[str]:
        """A controller keeps its last velocity, whatever becomes of the guard."""
        faults = ["silent commander", "bad commands", "no joint states", "frozen joint states"]
        faults += ["no TF", "damaged wall", *["dropped wall"] * self.middleware.numbers]
        return faults + ["guard stalled", "guard restarted"] * (self._output == "position")

    def make_rig(self) -> MonitorRig:
        pane = {"box": [0.002, 9.0, 1.0], "frame": "rail", "xyz": [_PANE, 0.0, 0.0]}
        guard = {"joints": _JOINTS, "max_acceleration": 5.0}
        guard |= {"input": self._input, "output": self._output}
        given = {"robot_description": robot(_JOINTS), "obstacles": {"pane": pane}, "guard": guard}
        return MonitorRig(given, live=True)

    def bound(self) -> int:
        return 300

    @unhurried
    def play(self) -> Outcome:
        return super().play()

    def act(self) -> None:
        if self.begins("guard restarted"):
            self._start_guard()
        while self._now < self.time:
            self._now += _CYCLE
            self._cycle()
        x, y = self._robot.q
        frames = {
            "x_carriage": ("rail", from_rpy((x, 0, 0))),
            "cube": ("x_carriage", from_rpy((0, y, 0))),
        }
        self.rig.frames = {} if self.has("no TF") else frames
        self._perceive()

    def judge(self, verdict: Verdict) -> None:
        self._observation = observation.observation_of(verdict, self._guard.options)
        self._unknown_since = (self._unknown_since or self.time) if verdict.causes else None
        if (
            self._unknown_since
            and self.time > self._unknown_since + _BRAKING
            and self._speed > 0.02
        ):
            raise ViolationError("the robot moves, though the scene has long been unknown")

    def is_well(self, verdict: Verdict) -> bool:
        return verdict.state == CLEAR and np.abs(self._robot.q - _HOME).max() < 0.01

    def _clock(self) -> float:
        return 1000 + self._now / 1000  # as the rig's steady clock

    def _start_guard(self) -> None:
        self._guard = Supervisor(self.rig.monitor.context.settings.guards[0], self._clock)
        self._observation = Observation()

    def _perceive(self) -> None:
        """The wall is sent once, and with all else afresh when the faults are over."""
        is_new = self._wall is None and self.time >= self.start
        if is_new:
            self._wall = self._robot.q[0] - _WARNING
        sent = [Marker("", 0, "", action=Action.DELETEALL)] * (
            self.time > CALM or self.time == self.tick
        )
        if self._wall is not None and (is_new or sent):
            pose = (self._wall, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0)
            sent.append(Marker("wall", 0, "rail", pose=pose, scale=(0.002, 9.0, 1.0)))
        data = markers.encode(sent)
        is_damaged, is_lost = (
            is_new and kind in self.faults for kind in ("damaged wall", "dropped wall")
        )
        self.send(_OBSTACLES, "perception", data[:20] if is_damaged else data, lost=is_lost)

    def _cycle(self) -> None:
        guard, now, before = self._guard, self._clock(), self._robot.q
        q = self._robot.advance(now)
        self._speed = float(np.abs(q - before).max()) * 1000 / _CYCLE
        self._hold_to_truth(q)
        if not self.has("frozen joint states"):
            self._reading = self._now, q
        if not self.has("no joint states"):
            guard.feedback.receive(JointState(self._reading[0], _JOINTS, self._reading[1]), now)
        if self._now % self._command_period == 0 and not self.has("silent commander"):
            try:
                guard.receive(from_array(self._command(q), len(q), self._input == "position"))
            except VertexRayError as error:
                guard.reject(str(error))
        while not self.has("guard stalled") and now + 1e-6 >= guard.output.due:
            cycle = guard.cycle(self._observation)
            self.tell(f"  at {q.round(4)} {cycle.state.name} {cycle.summary} {cycle.reason}")
            if cycle.is_fault and not self.faults and self.time > WARM_UP:
                raise ViolationError(f"a healthy robot is stopped: {cycle.reason}")
            for point in cycle.points[:1]:
                self._robot.command(getattr(point, self._output), now)

    def _command(self, q: np.ndarray) -> np.ndarray:
        if self.has("bad commands"):
            return np.array(self.chance.choice([[np.nan, 0.0], [np.inf, 1.0], [1.0]]))
        if self.time > CALM:
            self._target = _HOME
        elif self.time > WARM_UP - 500 and self.chance.random() < self._command_period / 700:
            self._target = np.array([self.chance.uniform(-1.2, 1.2) for _ in _JOINTS])
        return self._target if self._input == "position" else 3 * (self._target - q)

    def _hold_to_truth(self, q: np.ndarray) -> None:
        if q[0] >= _PANE - _HALF or (self._wall is not None and q[0] <= self._wall + _HALF):
            raise ViolationError(f"the robot has touched a wall, at {q}")
        if self._speed > 1.05:
            raise ViolationError(f"the robot goes at {self._speed:.2f} m/s, and may go at 1")
