"""The servers of get_planning_scene, for a monitor without ROS."""

from typing import Any

from vertex_ray_collision.moveit.follow import content_of


class SceneServers:
    """A `SceneService` whose answers the caller gives.

    Attributes:
        questions: How many it has been asked.
        provoked: Whether the monitor has asked move_group to publish its full scene.
    """

    def __init__(self, *servers: str) -> None:
        self.servers = list(servers)
        self.questions, self.provoked = 0, False
        self._open: list[Any] | None = None
        self._distinct: list[Any] = []

    def ask(self, components: int) -> list[Any]:
        self.questions += 1
        self._open = []
        return self._open

    def provoke(self, scale: Any) -> None:
        self.provoked = True

    def answer(self, *scenes: Any) -> None:
        """Answer the last question, if that is still open, with one scene for each server."""
        if self._open is not None:
            self._open += map(self._first_like, scenes)
            self._open = None

    def _first_like(self, scene: Any) -> Any:
        for known in self._distinct:
            if content_of(known) == content_of(scene):
                return known
        self._distinct = [*self._distinct[-7:], scene]
        return scene
