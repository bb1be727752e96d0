"""The ways in which a command reaches the guard, and the rule that there is one commander."""

from collections import deque
from collections.abc import Mapping, Sequence
from typing import Any

from rclpy.node import Node
from std_srvs.srv import SetBool

from .. import limits
from ..control import commands
from ..control.commands import Command, Pose, Trajectory, Twist, require_sane
from ..control.execution import Code, Execution
from ..control.options import POSITION, GuardOptions
from ..control.supervisor import Supervisor
from ..errors import VertexRayError, listed
from ..scene.trajectory import Spline
from ..wire import hand, joints, trajectory
from ..wire.cdr import SECOND
from . import clocks
from .guard_action import ACTION, serve_action
from .inbox import guard_inbox
from .topics import COMMAND, COMMANDS, JOINT_COMMAND, JOINT_TRAJECTORY, TWIST

HOLD = "~/guard/hold"
_HANDOVER = SECOND // 2  # of silence, after which a commander no longer counts
_MOST_FRAMES = 4  # that are looked up for the commands

_Sender = tuple[str, str]  # a topic, and the publisher's id if the middleware gives one


class GuardCommands:
    """The executor's thread takes goals and the hold, and the guard's thread all else.

    Attributes:
        is_held: Whether the operator has switched the hold on.
        frames: Those that the last twists and poses were given in.
        action: The server, if control_msgs is installed.
    """

    def __init__(self, node: Node) -> None:
        self._node = node
        self._inboxes = {topic: guard_inbox(node, topic) for topic in COMMANDS}
        self._goals: deque[Execution] = deque()
        self._heard: dict[_Sender, int] = {}  # when each was last heard
        self._sender: _Sender = COMMAND, ""  # of the newest command
        self.is_held = False
        self.frames: tuple[str, ...] = ()
        self.action = serve_action(node, self._read_trajectory, self._goals.append)
        node.create_service(SetBool, HOLD, self._set_hold)

    def discard(self, reason: str) -> None:
        """Drop what has arrived, since nothing can follow it."""
        for inbox in self._inboxes.values():
            inbox.take()
        while self._goals:
            self._goals.popleft().end(Code.INVALID_GOAL, reason)

    def deliver(self, supervisor: Supervisor, publishers: Mapping[str, Sequence[str]]) -> None:
        """Hand over what has arrived. `publishers` names the nodes on each topic."""
        now = clocks.steady()
        self._heard = {who: time for who, time in self._heard.items() if time > now - _HANDOVER}
        for topic, inbox in self._inboxes.items():
            for message in inbox.take():
                sender, is_running = (topic, message.publisher), supervisor.commander.lasts
                try:
                    command = self._read(topic, message.data, supervisor.options)
                    supervisor.receive(command)
                    if command is None:  # anyone may stop the robot
                        continue
                except VertexRayError as error:
                    supervisor.reject(str(error))
                if is_running:  # whoever sent a trajectory commands until its end
                    self._heard[self._sender] = now
                self._sender, self._heard[sender] = sender, now
        while self._goals:
            goal, names = self._goals.popleft(), self._names({self._sender}, publishers)
            if supervisor.is_commanded and self._sender[0] != ACTION:
                goal.end(Code.INVALID_GOAL, f"{listed(names)} commands the guard; stop that first")
            elif supervisor.execute(goal):
                self._sender, self._heard = (ACTION, ""), {}

    def rivalry(self, publishers: Mapping[str, Sequence[str]]) -> str:
        """Return the fault that there are several commanders, if there are.

        Where messages do not name their sender, even a silent second publisher on a topic counts.
        """
        count = sum(1 if id else len(publishers.get(topic, "?")) or 1 for topic, id in self._heard)
        if count < 2:
            return ""
        names = listed(self._names(set(self._heard), publishers))
        return f"several nodes publish commands: {names}; stop all but one"

    def _names(self, senders: set[_Sender], publishers: Mapping[str, Sequence[str]]) -> list[str]:
        topics = {topic for topic, _ in senders}
        unknown = {topic: [f"a node on {topic}"] for topic in topics}
        return sorted(name for topic in topics for name in publishers.get(topic) or unknown[topic])

    def _read(self, topic: str, data: bytes, options: GuardOptions) -> Command | None:
        if topic == COMMAND:
            numbers, count = joints.decode_array(data), len(options.joints)
            return commands.from_array(numbers, count, options.input == POSITION)
        if topic == JOINT_COMMAND:
            return commands.from_state(joints.decode_state(data), options.joints)
        if topic == JOINT_TRAJECTORY:
            return self._read_trajectory(data)
        frame, numbers = hand.decode_twist(data) if topic == TWIST else hand.decode_pose(data)
        if frame and frame not in self.frames:
            self.frames = (frame, *self.frames)[:_MOST_FRAMES]
        return (Twist if topic == TWIST else Pose)("", require_sane(numbers), frame)

    def _read_trajectory(self, data: bytes) -> Trajectory | None:
        """One without points is none."""
        names, times, derivatives, orders = trajectory.decode(data, limits.check_guarded_points)
        if len(times) == 0:
            return None
        stamp, _ = trajectory.header_of(data)
        age = (self._node.get_clock().now().nanoseconds - stamp) / SECOND if stamp else 0.0
        return Trajectory(tuple(names), Spline(times, derivatives, orders), age)

    def _set_hold(self, request: Any, response: Any) -> Any:
        self.is_held, response.success = request.data, True
        response.message = "the guard brakes and holds" if request.data else "the guard goes on"
        return response
