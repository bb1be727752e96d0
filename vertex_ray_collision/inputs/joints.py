"""joint_states, and the topics from which a relay such as joint_state_publisher makes it."""

from collections import deque
from contextlib import suppress

from ..errors import VertexRayError, listed
from ..robot.joint_states import JointState, JointStates, Reading
from ..settings.robots import RobotSettings
from ..wire import joints
from ..world.cause import Cause, Doubt
from .messages import Loss, Message
from .source import Context, Source
from .stream import Stream

TOPIC = "joint_states"
# A stream of all the topics that relays read. A publisher's id is a topic, and its node the relay.
RELAYED = "joint_states/sources"
UNASKED = ""  # the id that stands for a node which has yet to say whether it is a relay
_MOST_UNREAD = 100  # messages


def decode_joined(robot: RobotSettings, data: bytes) -> JointState:
    """Return a robot's JointState, with the names that its joints have in the scene."""
    state = joints.decode_state(data)
    return state._replace(names=[*map(robot.joined, state.names)]) if robot.namespace else state


class JointSource(Source):
    """The measured joints. They are decoded only when asked for, since TF poses the robot."""

    def __init__(self, context: Context) -> None:
        self._robots = {it.topic(TOPIC): it for it in context.settings.each_robot.values()}
        super().__init__(context, *(Stream(topic, context.time) for topic in self._robots))
        self._unread = {topic: deque[bytes](maxlen=_MOST_UNREAD) for topic in self._robots}
        self._states = JointStates()

    def receive(self, message: Message) -> None:
        """Keep a JointState for later."""
        self._unread[message.topic].append(message.data)

    def lose(self, loss: Loss) -> None:
        """Do nothing: TF gives the joints that have no fresh reading."""

    def causes(self) -> list[Cause]:
        """Return none, since the verdict does not depend on joint_states."""
        return []

    def measured(self) -> dict[str, Reading]:
        """Return the newest reading of each joint that has a valid one with a fresh stamp."""
        time = self.context.time
        for topic, unread in self._unread.items():
            while unread:
                with suppress(VertexRayError):
                    state = decode_joined(self._robots[topic], unread.popleft())
                    self._states.receive(state, time.elapsed)
        oldest, readings = time.now - time.longest_age, self._states.readings
        return {name: it for name, it in readings.items() if it.is_valid and it.stamp >= oldest}


class RelaySource(Source):
    """Checks that the inputs of a relay, such as joint_state_publisher, are fresh.

    A relay gives every joint a fresh stamp, even its last value or a default of 0. So TF looks
    fresh whatever the driver does.
    """

    def __init__(self, context: Context, robot: RobotSettings) -> None:
        self._robot, self._stream = robot, Stream(robot.topic(RELAYED), context.time)
        super().__init__(context, self._stream)
        self._topics: dict[str, int] = {}  # the elapsed time at which each was last heard
        self._states = JointStates()
        self._doubt: tuple[int, str] | None = None  # when it last held, and the reason

    def receive(self, message: Message) -> None:
        """Note which joints a relay has got."""
        now = self.context.time.elapsed
        self._states.receive(joints.decode_state(message.data), now)
        self._topics[message.publisher] = now

    def lose(self, loss: Loss) -> None:
        """Do nothing: the joints go stale by themselves."""

    def publishers_changed(self, topic: str) -> None:
        """Start anew once no relay is left."""
        if not self._stream.publishers:
            self._topics, self._states = {}, JointStates()

    def causes(self) -> list[Cause]:
        """Return a cause while a relay makes up values, and for `tf_timeout` after that."""
        time, topic = self.context.time, self._robot.topic(TOPIC)
        if reason := self._find_doubt():
            self._doubt = time.elapsed, reason
        if self._doubt and time.elapsed - self._doubt[0] <= time.timeout:
            return [Cause(Doubt.STALE, topic, self._doubt[1])]
        if any(publisher.id == UNASKED for publisher in self._stream.publishers):
            return [Cause(Doubt.STARTING, topic, "waiting to learn whether a relay publishes it")]
        return []

    def _find_doubt(self) -> str:
        inputs = [publisher for publisher in self._stream.publishers if publisher.id != UNASKED]
        if not inputs:
            return ""
        since = self.context.time.elapsed - self.context.time.timeout
        silent = [it.id for it in inputs if self._topics.get(it.id, since - 1) < since]
        given = self._states.readings.keys()
        fresh = {name for name in given if self._states.position(name, since) is not None}
        needed = self._needed_joints(bool(silent))
        if needed is None:
            lacking = sorted(given - fresh) if fresh else ["its joints"]
        else:
            lacking = [name for name in needed if name not in fresh]
        if not lacking:
            return ""
        topics = listed(silent or [it.id for it in inputs])
        return (
            f"{inputs[0].node} repeats old or default values of {listed(lacking, 3)}, since no "
            f"news of them comes on {topics}; start that driver, "
            "or take the topic out of the relay's source_list"
        )

    def _needed_joints(self, any_silent: bool) -> list[str] | None:
        """Return the joints that move a body and that a driver should give, if there is a URDF.

        While all inputs speak, a joint that none has ever given may be a passive one, which is the
        relay's own. But a driver gives some joint, and all those above it.
        """
        scene = self.context.scene
        if (robot := scene.cell.loaded.get(self._robot.name)) is None:
            return None
        holders = {body.holder for body in scene.builder.bodies.robot_bodies}
        links = (link for link in robot.link_names if self._robot.joined(link) in holders)
        given = self._states.readings
        driven = {joint.child for joint in robot.description.joints if joint.name in given}
        moving = robot.kinematics.joints_moving(links)
        if driven and not any_silent:
            above = robot.kinematics.joints_moving(driven)
            moving = [name for name in moving if name in above]
        return [name for name in moving if "/" not in name or name in given]
