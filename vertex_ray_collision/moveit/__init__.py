"""MoveIt's planning scene as an input, and its question whether a state is valid.

Nothing here imports moveit_msgs. The messages come decoded, as rclpy's or rosbags' objects.
"""

from ..inputs.source import Context, Source
from .follow import FollowedScene, SceneService
from .messages import Decode
from .own import OwnScene
from .semantics import SemanticsSource


def sources(context: Context, decode: Decode, service: SceneService | None = None) -> list[Source]:
    """Return the sources that the parameter `planning_scene` asks for, to hand to a Monitor."""
    if context.settings.planning_scene == "follow":
        return [SemanticsSource(context), FollowedScene(context, decode, service)]
    if context.settings.planning_scene == "own":
        return [SemanticsSource(context), OwnScene(context, decode)]
    return []
