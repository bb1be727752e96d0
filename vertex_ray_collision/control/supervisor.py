"""The guard between a commander and a controller. Every fault ends at rest, and then by itself.

It knows no ROS, and its clock is handed in.
"""

import math
from collections.abc import Callable

import numpy as np

from ..errors import VertexRayError, about, listed
from ..geometry.poses import IDENTITY
from ..robot.robot import Robot
from ..scene.snapshot import Snapshot
from ..values import Floats
from .agreement import Agreement
from .blockage import FOLLOWS, PATIENCE
from .commander import Commander
from .commands import Command, Pose, Positions, Trajectory, Twist, Velocities
from .cycle import STARTING, Cycle, Observation, State, explain_failure
from .execution import Execution
from .feedback import Feedback
from .goals.pursuit import Pursuit
from .goals.trajectory import TrajectoryGoal
from .options import GuardOptions
from .outputs import STALL, output_for
from .safety_filter import SafetyFilter, Step
from .setpoint import SETTLING
from .takeover import Takeover
from .traffic import Traffic

_COMPARISON_PERIOD = 0.2  # seconds; working out the joint values from TF is slow
_MOVED = "something else has moved the robot"
_TF_LAG = 0.02  # radians or metres by which TF may be behind a robot that is to be taken over
_WARM_UP = 0.25  # seconds that it may take to get the first readings, and see that they stand


class Supervisor:
    """Give it commands, `feedback` and any `setpoint`, and call `cycle` when `output` is due.

    Args:
        options: With `joints`.
        clock: Gives seconds, and advances by at most `tick` at once.
        traffic: Is shared with the supervisors of the robot's other arms, if there are any.
    """

    def __init__(
        self,
        options: GuardOptions,
        clock: Callable[[], float],
        tick: float = 0,
        traffic: Traffic | None = None,
    ) -> None:
        self.options, self._clock, self._traffic = options, clock, traffic
        self.commander = Commander(options.command_timeout)
        self.feedback = Feedback(options.joints, options.joint_states_timeout)
        self.output = output_for(options, clock(), tick)
        self._takeover = Takeover(self.feedback, self.output.period, clock())
        self.setpoint = self._takeover.setpoint
        self._started = self._last_cycle = clock()
        self._stall = STALL + tick + self.output.period
        self._robot: Robot | None = None
        self._active: SafetyFilter | None = None  # `_safety`, while it commands the robot
        self._follows = False  # whether the last step was towards a command
        self._comparison = "", -math.inf  # the disagreement with TF, and when to look again
        self._last_read = Observation(), 0.0  # the last observation, and when it was first read
        self._last_gap = -math.inf  # when joint states were overdue, if none have counted since
        self._is_behind = False  # whether the last reading after that was far off the prediction
        self._failure = "", -math.inf  # the reason, and until when it holds

    @property
    def is_at_rest(self) -> bool:
        """Whether the last command was to stand still."""
        return self._active is None or not self._active.tracking.is_moving

    @property
    def is_commanded(self) -> bool:
        """Whether there is a command to follow."""
        return not self.commander.is_silent(self._clock())

    def lag_and_sag(self) -> dict[str, Floats]:
        """Returns the lag and sag of the guarded joints, once it has taken the robot over."""
        if self._active is None:
            return {}
        tracking = self._active.tracking
        return {"lag": tracking.lag[self._guarded], "sag": tracking.offset[self._guarded]}

    def receive(self, command: Command | None) -> None:
        """Takes a command, or None to stop. A bad one raises VertexRayError."""
        if isinstance(command, Trajectory):
            command.check(self._ready().limits)
        if command is None:
            self.commander.end_trajectory("an empty trajectory has stopped it")
            self.commander.drop()
        else:
            self.commander.receive(command, self._clock())

    def reject(self, fault: str) -> None:
        """Takes note of a bad command."""
        self.commander.reject(fault, self._clock())

    def execute(self, execution: Execution) -> bool:
        """Returns whether it starts, in place of any other. If not, its result has the reason."""
        try:
            execution.begin(self._ready().limits, self._clock())
            self._check_start(execution)
        except VertexRayError as error:
            execution.refuse(error)
            return False
        self.commander.execute(execution, self._clock())
        return True

    def fail(self, error: Exception) -> None:
        """Stops the robot for a second, because of an exception here or in a layer around."""
        self._failure = explain_failure(error), self._clock() + 1

    def close(self) -> None:
        """Tells the other arms that it commands this one no longer."""
        if self._robot:
            self._safety.let_go()

    def cycle(self, observation: Observation, order: tuple[State, str] | None = None) -> Cycle:
        """Takes one step. An `order` puts it in that state, for that reason."""
        now = self._clock()
        if now - self._last_cycle > self._stall:  # the middleware now delivers what has piled up
            self.commander.expire(now + STALL)
        self._last_cycle = now
        self.output.catch_up(now, self._active)
        self._takeover.watch(self.is_at_rest, now)
        step = None
        try:
            state, reason = self._take_stock(observation, now, order)
            if state is State.FOLLOWING:
                step = self._follow(observation)
        except Exception as error:
            self.fail(error)
            state, reason = State.FAULT, self._failure[0]
        if state in (State.CUT_OFF, State.IGNORED):
            self.commander.end_trajectory(reason)
            self.setpoint.forget(now)
            self._active = None if state is State.IGNORED or self.is_at_rest else self._active
        self._follows = step is not None
        if step is None and self._active:
            self._pursuit.pause()
            step = self._active.brake(self.output.period, reason)
        reason, points = step.reason if step else reason, []
        if self._active and self.output.is_too_late(self._clock()):
            self._active.tracking.retract()
        else:
            points = self.output.take(self._active, is_held=state is not State.FOLLOWING)
        if not self._active and state is not State.CUT_OFF:
            points = self.output.idle()
        if not self._active:
            self.close()
        self._review(reason, now)
        return Cycle(state, reason, tuple(points), step)

    def _ready(self) -> SafetyFilter:
        if self._robot is None:
            raise VertexRayError(
                "the guard does not know the robot yet; wait until its status has no fault"
            )
        return self._safety

    def _check_start(self, execution: Execution) -> None:
        places = [self._q]
        if active := self._active:
            tracking, is_off = active.tracking, active.blockage.is_arm_off(active.tracking)
            places = [tracking.measured] if is_off else [tracking.measured, tracking.sent_to]
        execution.check_start(self._safety.limits, places, self._safety.tolerance)

    def _check_trajectory(self) -> None:
        """After a pause, a trajectory neither begins nor goes on from somewhere else."""
        if self._running_trajectory():
            active = self._active
            if active is None or (self.is_at_rest and active.blockage.is_arm_off(active.tracking)):
                self.commander.end_trajectory(_MOVED)
        elif (execution := self.commander.execution) and not execution.is_cancelled:
            try:
                self._check_start(execution)
            except VertexRayError as error:
                self.commander.end_trajectory(str(error))

    def _review(self, reason: str, now: float) -> None:
        # It was not planned from here, and an overloaded arm would sink with each new attempt.
        active = self._active
        if self._follows and active and self.commander.age(now) > active.blockage.stood_for:
            self.commander.end_trajectory(_MOVED)
        if active and (goal := self._running_trajectory()):
            self.commander.note_progress(active, goal, now)
        self.commander.review(reason, self.is_at_rest, now)

    def _running_trajectory(self) -> TrajectoryGoal | None:
        goal = self._pursuit.of_trajectory
        return goal if goal and goal.has_begun(self.commander.newest) else None

    def _take_stock(
        self, observation: Observation, now: float, order: tuple[State, str] | None
    ) -> tuple[State, str]:
        """Takes in the readings, if they can be trusted, and returns the state and its reason."""
        problem = self._failure[0] if now < self._failure[1] else self._read(observation, now)
        if order:
            return order
        if problem := problem or self.commander.fault(now):
            return State.FAULT, problem
        if not self._follows and (problem := self._check_takeover(observation, now)):
            return State.FAULT, problem
        if self.commander.is_silent(now):
            return State.IDLE, self.commander.explain_silence(now)
        command = self.commander.newest
        if isinstance(command, Twist | Pose) and (frame := command.frame):
            if frame not in observation.frames:
                return State.IDLE, f"the guard looks up the frame '{frame}'"
            if observation.frames[frame] is None:
                return State.FAULT, f"TF has no fresh pose of '{frame}', which the commands are in"
        if isinstance(command, Twist | Pose) and not self._tip:
            return State.FAULT, "the guarded joints are not one arm; name a link as guard.tip"
        return State.FOLLOWING, ""

    def _read(self, observation: Observation, now: float) -> str:
        """Shows the guard where the robot is, or returns why that is not known."""
        stays_behind = self._is_behind and self.feedback.is_still(PATIENCE)
        if self.feedback.is_overdue(now) and not stays_behind:
            self._last_gap = now
        if problem := self.feedback.problem(now):
            return STARTING if now < self._started + _WARM_UP else problem
        if observation.scene is None:
            self.feedback.distrust()
            return observation.problem
        if self._robot is None or self._robot is not observation.scene.robot:
            if not self.is_at_rest:
                return "the robot's description has changed"
            try:
                self._prepare(observation.scene)
            except VertexRayError as error:
                return str(error)
        if now >= self._comparison[1]:
            self._comparison = self._disagreement(observation, now), now + _COMPARISON_PERIOD
        if problem := self._comparison[0] or self._read_others(observation, now):
            return problem
        if (news := self.feedback.take()) is not None:
            self._q[self._guarded] = news
            self._is_behind = self._is_catching_up(now)
        if observation is not self._last_read[0]:
            self._last_read = observation, now
        since = self._last_read[1]
        self._safety.watch(
            observation.scene, self._q, now, lambda name: since - observation.age_of(name)
        )
        if self._is_behind:
            return "the robot is behind its commands after a gap in joint_states"
        if self._active and news is not None:
            self._last_gap = -math.inf
            self._active.tracking.observe(self._q)
        elif self._active:
            self._active.tracking.place_others(self._q)
        return ""

    def _is_catching_up(self, now: float) -> bool:
        """A controller may have stalled along with its joint states, and then jumps to its command.

        Those readings would teach a wrong lag, sag and top speed, so the robot brakes meanwhile.
        One that stays where it is has nothing to catch up with, however often the gaps recur.
        """
        if self._active is None or now > self._last_gap + SETTLING:
            return False
        tracking = self._active.tracking
        off = (
            np.abs(self._q + math.tau * tracking.turns - tracking.estimate) / self._active.tolerance
        )
        return bool(off[self._guarded].max() > FOLLOWS)

    def _prepare(self, scene: Snapshot) -> None:
        self.close()
        options, self._active, self._robot = self.options, None, None
        limits = options.limits_for(scene.robot)
        assert scene.robot is not None
        self._safety = SafetyFilter(
            scene,
            limits,
            options.margin,
            options.latency,
            self.output.timeout,
            options.max_deviation,
            self._traffic,
        )
        with about("guard.tip"):
            jacobians = self._safety.jacobians
            is_arm = (limits.is_movable & ~limits.is_finger).any()  # a gripper may inherit a tip
            self._tip = (
                jacobians.checked(options.tip) if options.tip and is_arm else jacobians.tip()
            )
        self.commander.end_trajectory("the robot's description has changed")
        if self.output.drifts:  # a velocity stays in force until the next one is ready
            self._safety.overrun = self.output.timeout + self.output.wait + self.output.period
        self._pursuit = Pursuit(limits)
        self._agreement = Agreement(scene.robot, self.feedback, options.margin / 2)
        self._guarded = np.array([limits.names.index(name) for name in options.joints])
        self.output.joints = self._takeover.joints = self._guarded
        self._q, self._robot = np.zeros(len(limits.names)), scene.robot
        self._comparison = "", -math.inf

    def _read_others(self, observation: Observation, now: float) -> str:
        assert self._robot is not None
        lost = []
        for joint, by_tf in observation.others.items():
            value = self.feedback.value(joint, now)
            if value is None and (value := by_tf) is None:
                lost.append(joint)
            else:
                self._q[self._robot.kinematics.index[joint]] = value
        return f"neither joint_states nor TF gives {listed(lost, 3)}" if lost else ""

    def _disagreement(self, observation: Observation, now: float, lag: float = math.inf) -> str:
        used = {*self.options.joints, *observation.others}
        by_tf = {joint: value for joint, value in observation.by_tf().items() if joint in used}
        joint = self._agreement.contradicted(by_tf, now, lag)
        return joint and f"joint_states and TF disagree about {joint}; are both of this robot?"

    def _check_takeover(self, observation: Observation, now: float) -> str:
        """Returns why a robot that the guard does not command cannot be taken over yet."""
        if self._active and self._takeover.is_lost(self._active, now):
            self._active = None
        self._check_trajectory()
        if self._active:
            return ""
        if not self.feedback.is_still():
            moves = (
                "the robot moves, or two publishers of joint_states disagree; it must stand still"
            )
            return STARTING if now < self._started + _WARM_UP else moves
        if self.commander.is_silent(now):
            return ""
        if self.setpoint.is_awaited(now):
            return "the guard waits for the controller's state"
        return self._disagreement(observation, now, _TF_LAG)

    def _follow(self, observation: Observation) -> Step:
        assert observation.scene is not None
        if self._active is None:
            self._takeover.start(self._safety, self._q, self.output.drifts, self._clock())
            self._active, self._pursuit = self._safety, Pursuit(self._safety.limits)
        if not self._follows:
            self._takeover.end_hold()
        goal = self._pursuit.goal_for(self._resolved(observation))
        return self._active.pursue(observation.scene, goal, self.output.period)

    def _resolved(self, observation: Observation) -> Command:
        """Returns the newest command over all the robot's joints, and in the fixed frame."""
        command, age = self.commander.newest, self.commander.age(self._last_cycle)
        assert command is not None
        if isinstance(command, Positions | Velocities):
            values = np.zeros(len(self._q))
            values[self._guarded] = command.values
            return Positions(values, age) if isinstance(command, Positions) else Velocities(values)
        if isinstance(command, Trajectory):
            return command
        frame = observation.frames[command.frame] if command.frame else IDENTITY
        assert frame is not None
        if isinstance(command, Pose):
            return Pose(self._tip, frame @ command.values, age=age)
        return Twist(self._tip, (command.values.reshape(2, 3) @ frame[:3, :3].T).ravel())
