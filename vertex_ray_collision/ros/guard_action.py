"""~/guard/follow_joint_trajectory. control_msgs is optional, so it is imported only here."""

import importlib
import math
from collections.abc import Callable, Iterable
from typing import Any

from rclpy.action import ActionServer, CancelResponse
from rclpy.clock import Clock, ClockType
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.serialization import serialize_message
from rclpy.task import Future

from ..control.commands import Trajectory
from ..control.execution import Code, Execution, ExecutionStatus
from ..errors import VertexRayError, explain

_PERIOD = 0.02  # seconds between feedback, and between looks for results and cancellations

_Reader = Callable[[bytes], Trajectory | None]


class TrajectoryAction:
    """The guard's FollowJointTrajectory server, which works in the executor's thread.

    A rejection could not carry a reason. So it accepts every goal, and aborts a bad one at once.

    Args:
        read: Decodes a trajectory.
        submit: Hands an execution to the guard.
    """

    def __init__(
        self, node: Node, kind: Any, name: str, read: _Reader, submit: Callable[[Execution], None]
    ) -> None:
        self._node, self._kind, self._read, self._submit = node, kind, read, submit
        self._running: dict[Execution, tuple[Any, Any]] = {}  # with the goal's handle and a future
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        self._timer = node.create_timer(_PERIOD, self._poll, clock=steady)
        self._timer.cancel()
        self._server = ActionServer(
            node, kind, name, self._execute, cancel_callback=lambda _: CancelResponse.ACCEPT
        )

    def abort_all(self, reason: str) -> bool:
        """Return whether there were goals. The executor must spin for their results to go out."""
        for execution in self._running:
            execution.end(Code.INVALID_GOAL, reason)
        return bool(self._running)

    def close(self) -> None:
        """Free the server, which its node does not."""
        self._server.destroy()

    async def _execute(self, handle: Any) -> Any:
        try:
            execution = self._execution_of(handle.request)
        except Exception as error:
            handle.abort()
            return self._kind.Result(error_code=int(Code.INVALID_GOAL), error_string=explain(error))
        self._running[execution] = handle, (ended := Future())
        self._timer.reset()
        self._submit(execution)
        code, reason = await ended
        if execution.is_cancelled:
            handle.canceled()
        elif code is Code.SUCCESSFUL:
            handle.succeed()
        else:
            handle.abort()
        return self._kind.Result(error_code=int(code), error_string=reason)

    def _execution_of(self, goal: Any) -> Execution:
        trajectory = self._read(serialize_message(goal.trajectory))
        if trajectory is None or goal.multi_dof_trajectory.points:
            raise VertexRayError("the goal must have points in `trajectory`, and only there")
        patience = Duration.from_msg(goal.goal_time_tolerance).nanoseconds / 1e9
        tolerances = _by_joint(goal.path_tolerance), _by_joint(goal.goal_tolerance)
        return Execution(trajectory, *tolerances, patience if patience > 0 else math.inf)

    def _poll(self) -> None:
        for execution, (handle, ended) in list(self._running.items()):
            if execution.result:
                del self._running[execution]
                ended.set_result(execution.result)
            elif handle.is_cancel_requested:
                execution.is_cancelled = True
            elif status := execution.status:
                handle.publish_feedback(
                    self._feedback(handle.request.trajectory.joint_names, status)
                )
        if not self._running:
            self._timer.cancel()

    def _feedback(self, joints: list[str], status: ExecutionStatus) -> Any:
        feedback = self._kind.Feedback(joint_names=joints)
        feedback.header.stamp = self._node.get_clock().now().to_msg()
        feedback.desired.positions = status.position.tolist()
        feedback.desired.velocities = status.velocity.tolist()
        feedback.desired.time_from_start = Duration(seconds=max(status.place, 0)).to_msg()
        feedback.actual.positions = status.measured.tolist()
        feedback.error.positions = (status.position - status.measured).tolist()
        return feedback


def serve_action(
    node: Node, name: str, read: _Reader, submit: Callable[[Execution], None]
) -> TrajectoryAction | None:
    """Return the server, or None where control_msgs is not installed."""
    try:
        kind = importlib.import_module("control_msgs.action").FollowJointTrajectory
    except ImportError:
        return None
    return TrajectoryAction(node, kind, name, read, submit)


def _by_joint(tolerances: Iterable[Any]) -> dict[str, float]:
    """Return the tolerances that are set: -1 means none, and 0 the default, which is none."""
    return {it.name: it.position for it in tolerances if it.position > 0}
