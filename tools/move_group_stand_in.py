"""Stands in for move_group: it keeps a small scene and sends what move_group sends.

That is the latched SRDF, one full scene at the start, diffs without a heartbeat, and answers on
get_planning_scene. It was written from MoveIt's source and recorded messages; it is not MoveIt.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from moveit_msgs.msg import PlanningScene
from moveit_msgs.srv import GetPlanningScene
from rclpy.callback_groups import ReentrantCallbackGroup
from std_msgs.msg import String

from .moveit_messages import REMOVE, build
from .rig import LATCHED

_GEOMETRY = 16  # a bit of PlanningSceneComponents


class _Hanging(ReentrantCallbackGroup):
    is_hung = False

    def can_execute(self, entity: Any) -> bool:
        return not self.is_hung


class MoveGroup:
    """Runs on a node of the caller's, and starts from a full scene that MoveIt has sent.

    Attributes:
        world: The CollisionObjects by id. A change made here sends no diff.
    """

    def __init__(self, node: Any, srdf: str, start: Mapping[str, Any], *world: Any) -> None:
        self.world = {one["id"]: one for one in world}
        self._attached: dict[str, Any] = {}
        self._node, self._start = node, start
        self._srdf = node.create_publisher(String, "robot_description_semantic", LATCHED)
        self._srdf.publish(String(data=srdf))
        self._scenes = node.create_publisher(PlanningScene, "monitored_planning_scene", 100)
        self._group = _Hanging()
        self._service = node.create_service(
            GetPlanningScene, "get_planning_scene", self._answer, callback_group=self._group
        )
        self._diffs = node.create_subscription(PlanningScene, "planning_scene", self._take, 10)
        self._scenes.publish(self._full())

    def add(self, added: Mapping[str, Any]) -> None:
        self.world[added["id"]] = added
        self._send_diff([added])

    def grasp(self, in_link: Mapping[str, Any], touch_links: Sequence[str]) -> None:
        """Attach a world object, given in its link's frame. The diff has no REMOVE for it."""
        id, link = in_link["id"], in_link["header"]["frame_id"]
        del self.world[id]
        self._attached[id] = {"link_name": link, "object": in_link, "touch_links": touch_links}
        self._send_diff([])

    def release(self, in_world: Mapping[str, Any]) -> None:
        """Detach an object. The diff has an attached REMOVE and a world ADD."""
        del self._attached[in_world["id"]]
        self.world[in_world["id"]] = in_world
        self._send_diff([in_world], {"object": {"id": in_world["id"], "operation": REMOVE}})

    def send_state(self) -> None:
        """Send a diff of the joints alone, which lists no attached objects."""
        state = {**self._start["robot_state"], "is_diff": True}
        self._scenes.publish(build(PlanningScene, {"is_diff": True, "robot_state": state}))

    def hang(self) -> None:
        """Stop answering but stay listed, as a killed process does for a while."""
        self._group.is_hung = True

    def stop(self) -> None:
        self._node.destroy_service(self._service)
        self._node.destroy_publisher(self._scenes)
        self._node.destroy_publisher(self._srdf)
        self._node.destroy_subscription(self._diffs)

    def _take(self, diff: Any) -> None:
        """A diff that names a link's scale counts as a change of the whole scene."""
        if diff.link_scale and not self._group.is_hung:
            self._scenes.publish(self._full())

    def _state(self, *more: Any) -> dict[str, Any]:
        attached = [*self._attached.values(), *more]
        return {**self._start["robot_state"], "attached_collision_objects": attached}

    def _full(self) -> Any:
        world = {"collision_objects": list(self.world.values())}
        return build(PlanningScene, {**self._start, "robot_state": self._state(), "world": world})

    def _send_diff(self, objects: Sequence[Any], *detached: Any) -> None:
        diff = {
            **self._start,
            "allowed_collision_matrix": {},
            "robot_state": {**self._state(*detached), "is_diff": True},
            "world": {"collision_objects": objects},
            "is_diff": True,
        }
        self._scenes.publish(build(PlanningScene, diff))

    def _answer(self, request: Any, response: Any) -> Any:
        components = request.components.components
        if not components or components & _GEOMETRY:
            response.scene = self._full()
        return response
