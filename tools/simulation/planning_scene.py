"""Histories of MoveIt's planning scene: followed from move_group, or kept by the node."""

from functools import cache, partial
from typing import Any

from rclpy.serialization import serialize_message

from vertex_ray_collision import moveit
from vertex_ray_collision.geometry.poses import IDENTITY

from ..monitor_rig import MonitorRig
from ..moveit_messages import KINDS, REMOVE, build, decode, solid
from ..scene_servers import SceneServers
from .history import CALM, LATENCY, History, robot

_FOLLOWED = "monitored_planning_scene"
_DIFF_PERIOD, _TIMEOUT, _LONGEST_DELAY = 250, 1000, 600
_CART_PERIOD = 100
_READING = 250  # for which a large message counts as on its way
_STATE = {"joint_state": {"name": ["x"], "position": [0]}}
_WALL = {"box": [0.1, 1.0, 1.0], "frame": "rail", "xyz": [-1.0, 0.0, 0.0]}
_TABLE = solid("table", [1, 1, 0.1], (0, 0, -1), "rail")


def _crate(y: float) -> dict[str, Any]:
    return solid("crate", [0.2] * 3, (0, y, 0), "rail")


@cache
def _scene(way: str, collides: bool, is_diff: bool, is_large: bool = False) -> Any:
    """Return the full scene, or the diff that leads to it, for one way to collide."""
    world, attached, more = [], [], {}
    if way == "moved" or (way == "added" and collides):
        world = [_crate(0 if collides else 3)]
    elif way == "added" and is_diff:
        world = [{"id": "crate", "operation": REMOVE}]
    elif way == "held":  # it is long enough to reach the wall, or not
        rod = solid("rod", [0.1, 0.01, 0.01], (-1 if collides else -0.5, 0, 0), "cube")
        attached = [{"link_name": "cube", "object": rod, "touch_links": ["cube"]}]
    elif way == "forbidden":
        world, rows = [_crate(0)], [{"enabled": [not collides] * 2}] * 2
        more["allowed_collision_matrix"] = {"entry_names": ["cube", "crate"], "entry_values": rows}
    fields = {
        "name": "x" * 20_000 * is_large,
        "robot_state": _STATE | {"attached_collision_objects": attached, "is_diff": is_diff},
        "link_scale": [{"link_name": "cube", "scale": 1}],
        "world": {"collision_objects": world if is_diff or way == "empty" else [*world, _TABLE]},
        "is_diff": is_diff,
    }
    return build(KINDS[_FOLLOWED], fields | more)


class _SceneHistory(History):
    mode = ""
    service: SceneServers | None = None

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.way = self.chance.choice(["added", "moved", "held", "forbidden"])
        self.is_large = "slow loader" in self.faults or self.chance.random() < 0.2
        self.told = False  # whether the last change that was sent collides
        self.tell(f"{self.mode}: the object is {self.way}")

    def make_rig(self) -> MonitorRig:
        given = {
            "robot_description": robot(),
            "obstacles": {"wall": _WALL},
            "planning_scene": self.mode,
            "planning_scene_timeout": _TIMEOUT / 1000,
        }
        sources = partial(moveit.sources, decode=decode, service=self.service)
        rig = MonitorRig(given, live=True, more_sources=sources)
        rig.frames = {"cube": ("rail", IDENTITY)}
        return rig

    def patience(self) -> int:
        return super().patience() + 5000 * ("node stalled" in self.faults)

    def bound(self) -> int:
        return LATENCY + self.tick + (_READING + self.tick) * self.is_large

    def data(self, is_diff: bool) -> bytes:
        """Return the scene as it is now, or the diff to it."""
        self.told = self.collides
        data = serialize_message(_scene(self.way, self.collides, is_diff, self.is_large))
        return bytes(data[:30] if self.has("damaged") else data)


class FollowHistory(_SceneHistory):
    """A move_group that sends diffs, and answers questions."""

    mode = "follow"

    def __init__(self, *arguments: Any) -> None:
        self.service = self._servers = SceneServers()
        super().__init__(*arguments)
        self._sends_states = self.chance.random() < 0.5
        self._has_servo = self.chance.random() < 0.3
        self._questions = 0
        self._name, self._ghosts = "first", list[str]()
        self._answer: tuple[int, list[Any]] | None = None  # with its time of arrival
        self._show()

    def possible_faults(self) -> list[str]:
        return [
            *("delayed", "dropped", "damaged", "hung", "killed", "restarted", "slow loader"),
            *("slow answers", "lost answers", "node stalled", "node restarted"),
        ]

    def patience(self) -> int:
        """The node waits twice as long for each answer as for the last that did not come."""
        return super().patience() + 4000 * bool(self.faults.keys() & {"hung", "lost answers"})

    def bound(self) -> int:
        """A change that has left no trace waits for the next fetching of the objects."""
        a_round = _DIFF_PERIOD + 2 * self.tick
        bound = super().bound() + _DIFF_PERIOD + self.tick
        if self.faults.keys() & {"delayed", "slow answers"}:
            bound += _LONGEST_DELAY
        if self.faults.keys() & {"hung", "killed"}:
            bound += _TIMEOUT + a_round
        if "dropped" in self.faults:
            bound += 1000 + 2 * a_round + _TIMEOUT * (self._has_servo or len(self.faults) > 1)
        return bound

    def act(self) -> None:
        if self.ends("killed") or self.ends("restarted"):
            self._ghosts += [self._name] * self.ends("killed")
            self._name, self.told = f"started at {self.time}", self.collides  # nobody hears it yet
            self._show()
        elif self.begins("restarted") or (self._ghosts and self.time > CALM):
            self._ghosts = []
            self._show()
        is_running = not any(map(self.has, ("hung", "killed", "restarted")))
        if is_running and self.is_due(_DIFF_PERIOD):
            self._publish()
        self._serve(is_running)

    def _show(self) -> None:
        names = [*self._ghosts, *[self._name] * (not self.has("restarted"))]
        self.list_publishers(_FOLLOWED, *names)
        self._servers.servers = [f"/{name}" for name in [*names, *["servo"] * self._has_servo]]

    def _publish(self) -> None:
        if self._servers.provoked or self.told != self.collides:
            data = self.data(is_diff=not self._servers.provoked)
        elif self._sends_states:
            data = serialize_message(_scene("empty", False, True))
        else:
            return
        self._servers.provoked = False
        delay, lost = _LONGEST_DELAY * self.size("delayed"), self.has("dropped")
        self.send(_FOLLOWED, self._name, data, delay, lost)

    def _serve(self, is_running: bool) -> None:
        if self._servers.questions != self._questions:
            self._questions = self._servers.questions
            scenes = [_scene("empty", False, False)] * self._has_servo
            scenes += [_scene(self.way, self.collides, False)] * is_running
            self.chance.shuffle(scenes)
            arrival = self.time + round(_LONGEST_DELAY * self.size("slow answers"))
            self._answer = None if self.has("lost answers") else (arrival, scenes)
        if self._answer and self.time >= self._answer[0]:
            self.tell(f"  {len(self._answer[1])} answers come")
            self._servers.answer(*self._answer[1])
            self._answer = None


class OwnHistory(_SceneHistory):
    """A program that keeps moving a cart, and sends each other change once."""

    mode = "own"

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._is_set_up = self._has_dropped = False
        self.way = "added" if "overtaken" in self.faults else self.way
        for topic in ("planning_scene", "collision_object"):
            self.list_publishers(topic, topic)

    def possible_faults(self) -> list[str]:
        """Only a message's number shows that the one before it was dropped."""
        always = ["damaged", "overtaken", "slow loader", "node stalled", "node restarted"]
        return always + ["dropped"] * self.middleware.numbers

    def bound(self) -> int:
        return super().bound() + (_CART_PERIOD + self.tick) * ("dropped" in self.faults)

    def act(self) -> None:
        if not self._is_set_up or (self.time > CALM and self.is_due(500)):
            self._send("planning_scene", self.data(is_diff=False))
            self._is_set_up = True
        elif self.told != self.collides and self.collides and "overtaken" in self.faults:
            self.told = True
            emptied = serialize_message(_scene("empty", False, False))
            self._send("planning_scene", emptied, 130 * self.faults["overtaken"].size)
            self._send("collision_object", _object(_crate(0)))
        elif self.told != self.collides:
            self._has_dropped = self.has("dropped")
            self._send("planning_scene", self.data(is_diff=True), lost=self._has_dropped)
        elif self._has_dropped:
            self._has_dropped = False
            self._send("planning_scene", serialize_message(_scene("empty", False, True)))
        if self.is_due(_CART_PERIOD):
            cart = solid("cart", [0.2] * 3, (self.time / 1000, 5, 0), "rail")
            self._send("collision_object", _object(cart))

    def _send(self, topic: str, data: bytes, delay: float = 0, lost: bool = False) -> None:
        self.send(topic, topic, data, delay, lost)


def _object(fields: dict[str, Any]) -> bytes:
    return bytes(serialize_message(build(KINDS["collision_object"], fields)))
