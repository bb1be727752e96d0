"""Who is at the other ends of the guard's topics, and whether they mean the same by the numbers."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray
from trajectory_msgs.msg import JointTrajectory

from ..control.cycle import explain_failure
from ..control.options import JOINT_STATE, POSITION, TRAJECTORY, VELOCITY, GuardOptions
from ..errors import VertexRayError, listed
from ..settings.robots import RobotSettings
from . import topics
from .guard_peers import InactiveError, Peers
from .guard_setpoint import SetpointTopic, controller_state_type

OUTPUT = "~/guard/safe_command"
TYPES = {
    POSITION: Float64MultiArray,
    VELOCITY: Float64MultiArray,
    TRAJECTORY: JointTrajectory,
    JOINT_STATE: JointState,
}
_HIGHEST_RATE = 1000.0
_OF_CONTROLLER = "joints", "interface_name", "update_rate"
_SERVO_SENDS_POSITIONS = "moveit_servo.publish_joint_positions"
_SERVO_FIX = (
    "for MoveIt Servo, set its command_out_type to std_msgs/Float64MultiArray, "
    "publish_joint_positions to false and publish_joint_velocities to true, and set guard.input "
    "to velocity"
)


class Wiring(NamedTuple):
    """What the graph said when it was last looked at. Texts are empty if all is well.

    Attributes:
        options: With what the controller has told, once that includes the joints.
        publisher: For the output.
        cut_off: Why no output may be sent.
        hold: Why the robot must not move.
        commanders: The nodes that publish on each topic of commands, one for each publisher.
        advice: What would work better.
        is_inactive: Whether it is cut off because the controller is not active.
        setpoints: Tells what the controller holds.
        reports_setpoint: Whether the controller itself publishes on that topic.
    """

    options: GuardOptions | None = None
    publisher: Any = None
    cut_off: str = "the guard has not looked for its controller yet"
    hold: str = ""
    commanders: Mapping[str, list[str]] = {}
    advice: str = ""
    is_inactive: bool = False
    setpoints: SetpointTopic | None = None
    reports_setpoint: bool = False


class WiringWatch:
    """Call `look` from time to time, in the executor's thread.

    Args:
        all_watches: Those of all the guard's controllers, as far as they are made.

    Attributes:
        given: The options, with the scene's names for joints and links.

    Raises:
        VertexRayError: The output is remapped to the input, or another controller has it already,
            or one of the joints.
    """

    def __init__(
        self,
        node: Node,
        options: GuardOptions,
        robots: Sequence[RobotSettings],
        all_watches: Sequence["WiringWatch"],
    ) -> None:
        self._node, self._all = node, all_watches
        self.given = options = _in_scene(node, options, robots)
        self._command_topics = {
            topic: node.resolve_topic_name(options.topic(topic)) for topic in topics.COMMANDS
        }
        self._publishers: dict[str, Any] = {}  # by topic
        self._setpoints: dict[str, SetpointTopic] = {}  # likewise
        self._state_type = controller_state_type()
        self._peers = Peers(node, self.look)
        self.wiring, output = Wiring(), options.topic(OUTPUT)
        # A controller's name, or a topic.
        self._target: str = node.resolve_topic_name(
            options.controller or output, only_expand=bool(options.controller)
        )
        self._require_unshared(options.joints)
        if not options.controller:
            if self._target in self._command_topics.values():
                raise VertexRayError(
                    "the guard's output is remapped to its own input; check the remaps"
                )
            self.wiring = Wiring(options, self._publisher(output, options.output or POSITION))

    @property
    def options(self) -> GuardOptions:
        """With all that is known so far."""
        return self.wiring.options or self.given

    def look(self) -> None:
        """Replace `wiring`. This never raises."""
        try:
            self._look()
        except Exception as error:
            self.wiring = self.wiring._replace(hold=explain_failure(error))

    def _look(self) -> None:
        try:
            wiring = self._by_name() if self.given.controller else self._by_remap()
        except VertexRayError as error:
            wiring = self.wiring._replace(cut_off=str(error), hold="", advice="")
            wiring = wiring._replace(is_inactive=isinstance(error, InactiveError))
        self.wiring = self._with_commanders(wiring)
        self._peers.drop_unused()

    def _by_name(self) -> Wiring:
        name, prefix = self._target, self.given.prefix
        for topic, is_forward in ((f"{name}/joint_trajectory", False), (f"{name}/commands", True)):
            for end in self._node.get_subscriptions_info_by_topic(topic):
                told = self._ask(end, _OF_CONTROLLER) if _name_of(end) == name else None
                if told and told.get("joints"):
                    kind = (told.get("interface_name") or POSITION) if is_forward else TRAJECTORY
                    options = replace(
                        self.given,
                        joints=self.given.joints or tuple(prefix + it for it in told["joints"]),
                        output=self.given.output or (kind if kind in TYPES else POSITION),
                    )
                    self._require_unshared(options.joints)
                    options = self._fitted(options, end, told)
                    return self._wired(options, self._publisher(topic, kind), name)
        raise VertexRayError(
            f"the controller {name} is not there, or has not named its joints; "
            "check guard.controller, and `ros2 control list_controllers`"
        )

    def _by_remap(self) -> Wiring:
        """A recorder that joins later holds nothing up while it is asked."""
        options, publisher, is_heard = self.given, self.wiring.publisher, False
        ends, controller = self._node.get_subscriptions_info_by_topic(publisher.topic_name), ""
        ends = [end for end in ends if _name_of(end) != self._node.get_fully_qualified_name()]
        answers = [(end, self._ask(end, _OF_CONTROLLER)) for end in ends]
        for end, told in answers:
            if told is not None:
                options, is_heard = self._fitted(options, end, told), True
                controller = _name_of(end) if told.get("joints") else controller
        if not ends:
            raise VertexRayError(
                f"nothing subscribes to {publisher.topic_name}; set guard.controller, or remap it"
            )
        if not is_heard or (self.wiring.cut_off and any(told is None for _, told in answers)):
            raise VertexRayError(f"the guard waits for the subscribers of {publisher.topic_name}")
        return self._wired(options, publisher, controller)

    def _require_unshared(self, joints: Sequence[str]) -> None:
        """Whoever had a joint first keeps it."""
        for other in (watch for watch in self._all if watch is not self):
            shared = [joint for joint in joints if joint in other.options.joints]
            if shared or other._target == self._target:
                raise VertexRayError(
                    f"{listed(shared, 3) if shared else self._target}: guard.controllers."
                    f"{other.given.name} commands that already; no two may share a joint"
                )

    def _fitted(self, options: GuardOptions, end: Any, told: dict[str, Any]) -> GuardOptions:
        """Return the options with a subscriber's rate, or raise if it would misread them."""
        name, kind = _name_of(end), options.output or POSITION
        if end.topic_type != _type_of(TYPES[kind]):
            raise VertexRayError(
                f"{name} takes {end.topic_type}, which guard.output {kind} is not; change that"
            )
        if not isinstance(joints := told.get("joints"), list):
            return options
        arrange = list if kind in (POSITION, VELOCITY) else sorted
        if arrange(joints) != arrange(options.own_joints):
            raise VertexRayError(
                f"{name} has the joints {listed(map(str, joints))}, and guard.joints has "
                f"{listed(options.own_joints)}; list the same ones in the same order"
            )
        if kind in (POSITION, VELOCITY) and (told.get("interface_name") or kind) != kind:
            raise VertexRayError(
                f"{name} takes {told['interface_name']} commands, and guard.output is {kind}; "
                "change one of them"
            )
        manager = f"{end.node_namespace.rstrip('/')}/controller_manager"
        self._peers.require_active(manager, end.node_name)
        rate = told.get("update_rate") or self._rate_of(manager)
        if not isinstance(rate, int | float) or not rate >= 1:
            return options
        # A forward controller does not interpolate, so it needs a command in each of its cycles.
        own = None if kind == TRAJECTORY else min(float(rate), _HIGHEST_RATE)
        return replace(options, rate=options.rate or own, controller_rate=float(rate))

    def _wired(self, options: GuardOptions, publisher: Any, controller: str) -> Wiring:
        ends = self._node.get_publishers_info_by_topic(publisher.topic_name)
        others = sorted({*map(_name_of, ends)} - {self._node.get_fully_qualified_name()})
        hold = f"{listed(others)} also publishes on {publisher.topic_name}; only the guard may"
        advice = ""
        if options.output != TRAJECTORY and (options.rate or 0) < (options.controller_rate or 0):
            advice = "the controller is faster than guard.rate, so the hardware gets steps"
        wiring = Wiring(options, publisher, "", hold if others else "", advice=advice)
        if options.output == TRAJECTORY and controller and self._state_type:
            state = self._setpoints_on(f"{controller}/controller_state", self._state_type)
            reports = bool(self._node.get_publishers_info_by_topic(state.topic))
            return wiring._replace(setpoints=state, reports_setpoint=reports)
        if options.output in (TRAJECTORY, VELOCITY):
            return wiring
        return wiring._replace(
            setpoints=self._setpoints_on(publisher.topic_name, publisher.msg_type)
        )

    def _setpoints_on(self, topic: str, kind: Any) -> SetpointTopic:
        if topic not in self._setpoints:
            self._setpoints[topic] = SetpointTopic(self._node, kind, topic)
        return self._setpoints[topic]

    def _with_commanders(self, wiring: Wiring) -> Wiring:
        commanders = {}
        for topic, resolved in self._command_topics.items():
            ends = self._node.get_publishers_info_by_topic(resolved)
            commanders[topic] = list(map(_name_of, ends))
            for end in ends:
                wiring = self._with_commander(wiring, topic, end)
        return wiring._replace(commanders=commanders)

    def _with_commander(self, wiring: Wiring, topic: str, end: Any) -> Wiring:
        name, expected = _name_of(end), _type_of(topics.COMMANDS[topic])
        is_servo = "servo" in end.node_name and topic == topics.COMMAND
        if end.topic_type != expected:
            fitting = [
                self.given.topic(own)
                for own, kind in topics.COMMANDS.items()
                if _type_of(kind) == end.topic_type
            ]
            fix = f"send that on {fitting[0]}" if fitting else f"it must send {expected}"
            sent = f"{name} sends {end.topic_type} on {self._command_topics[topic]}"
            return wiring._replace(hold=f"{sent}; {_SERVO_FIX if is_servo else fix}")
        told = self._ask(end, [_SERVO_SENDS_POSITIONS]) if is_servo else {}
        if told is None:
            return wiring._replace(hold=f"the guard waits for the parameters of {name}")
        if (sends := told.get(_SERVO_SENDS_POSITIONS)) is None:
            return wiring
        if sends != (self.given.input == POSITION):
            return wiring._replace(hold=f"{name} does not send what guard.input says; {_SERVO_FIX}")
        advice = f"Servo's positions build on the measured ones, so it is slow; {_SERVO_FIX}"
        return wiring._replace(advice=advice) if sends else wiring

    def _rate_of(self, manager: str) -> Any:
        return (self._peers.parameters(manager, ["update_rate"]) or {}).get("update_rate")

    def _ask(self, end: Any, keys: Collection[str]) -> dict[str, Any] | None:
        return self._peers.parameters(_name_of(end), keys, bytes(end.endpoint_gid))

    def _publisher(self, topic: str, kind: str) -> Any:
        if topic not in self._publishers:
            qos = topics.overridden(self._node, topic, "publisher", topics.GUARD[OUTPUT].qos)
            self._publishers[topic] = topics.quiet_publisher(self._node, TYPES[kind], topic, qos)
        return self._publishers[topic]


def _in_scene(node: Node, options: GuardOptions, robots: Sequence[RobotSettings]) -> GuardOptions:
    """A controller belongs to the robot in whose namespace it is, or else whose joints it has.

    That robot's joints and links may then be given with its prefix or without.
    """
    if options.controller:
        name = node.resolve_topic_name(options.controller, only_expand=True)
        spaces = {it: node.resolve_topic_name(it.namespace, only_expand=True) for it in robots}
        owners = [robot for robot, space in spaces.items() if name.startswith(f"{space}/")]
    else:
        owners = [it for it in robots if all(j.startswith(it.joined("")) for j in options.joints)]
    prefix = owners[0].joined("") if owners else ""

    def named(name: str) -> str:
        return name and prefix + name.removeprefix(prefix)

    joints = tuple(map(named, options.joints))
    return replace(options, prefix=prefix, joints=joints, tip=named(options.tip))


def _name_of(end: Any) -> str:
    """The graph may list an endpoint before its node, under a name that is not a valid one."""
    if end.node_name.startswith("_NODE_NAME_UNKNOWN"):
        return "/unknown"
    return f"{end.node_namespace.rstrip('/')}/{end.node_name}"


def _type_of(kind: Any) -> str:
    return f"{kind.__module__.partition('.')[0]}/msg/{kind.__name__}"
