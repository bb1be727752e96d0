"""The ways in which a command reaches the guard, and the rule that there is one commander."""

from collections import deque
from collections.abc import Callable, Mapping, Sequence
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
from .guard_action import serve_action
from .inbox import guard_inbox
from .topics import ACTION, COMMAND, COMMANDS, HOLD, JOINT_COMMAND, JOINT_TRAJECTORY, TWIST

_HANDOVER = SECOND // 2  # of silence, after which a commander no longer counts
_MOST_FRAMES = 4  # that are looked up for the commands

_Sender = tuple[str, str]  # a topic, and the publisher's id if the middleware gives one


class GuardCommands:
    """The executor's thread takes goals and the hold, and the guard's thread all else.

    Attributes:
        holds: The services by which the operator has switched a hold on.
        frames: Those that the last twists and poses were given in.
        action: The server, if control_msgs is installed.
    """

    def __init__(self, node: Node, options: GuardOptions) -> None:
        self._node, self._options = node, options
        self._inboxes = {it: guard_inbox(node, it, options.topic(it)) for it in COMMANDS}
        self._goals: deque[Execution] = deque()
        self._heard: dict[_Sender, int] = {}  # when each was last heard
        self._sender: _Sender = COMMAND, ""  # of the newest command
        self.holds: frozenset[str] = frozenset()
        self.frames: tuple[str, ...] = ()
        self.action = serve_action(
            node, options.topic(ACTION), self._read_trajectory, self._goals.append
        )
        serve_hold(node, options.topic(HOLD), self.hold)

    def hold(self, service: str, is_held: bool) -> None:
        """Switch one service's hold on or off."""
        self.holds = self.holds | {service} if is_held else self.holds - {service}

    def discard(self, reason: str) -> None:
        """Drop what has arrived, since nothing can follow it."""
        for inbox in self._inboxes.values():
            inbox.take()
        while self._goals:
            self._goals.popleft().end(Code.INVALID_GOAL, reason)

    def deliver(self, supervisor: Supervisor, publishers: Mapping[str, Sequence[str]]) -> None:
        """Hand over what has arrived. `publishers` names the nodes on each topic."""
        now, self._options = clocks.steady(), supervisor.options
        self._heard = {who: time for who, time in self._heard.items() if time > now - _HANDOVER}
        for topic, inbox in self._inboxes.items():
            for message in inbox.take():
                sender, is_running = (topic, message.publisher), supervisor.commander.lasts
                try:
                    command = self._read(topic, message.data)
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
        unknown = {topic: [f"a node on {self._options.topic(topic)}"] for topic in topics}
        return sorted(name for topic in topics for name in publishers.get(topic) or unknown[topic])

    def _read(self, topic: str, data: bytes) -> Command | None:
        options = self._options
        if topic == COMMAND:
            numbers, count = joints.decode_array(data), len(options.joints)
            return commands.from_array(numbers, count, options.input == POSITION)
        if topic == JOINT_COMMAND:
            state = joints.decode_state(data)
            named = state._replace(names=options.in_scene(state.names))
            return commands.from_state(named, options.joints)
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
        return Trajectory(self._options.in_scene(names), Spline(times, derivatives, orders), age)


def serve_hold(node: Node, service: str, hold: Callable[[str, bool], None]) -> None:
    """Offer a service that calls `hold` with its name, and whether it is switched on."""

    def answer(request: Any, response: Any) -> Any:
        hold(service, request.data)
        response.success = True
        response.message = "the guard brakes and holds" if request.data else "this hold is off"
        return response

    node.create_service(SetBool, service, answer)
