"""MoveIt's planning scene as an input: followed from move_group, or kept by this node."""

from .base import PlanningSceneSource
from .follow import FollowedScene
from .own import OwnScene
from .semantics import SemanticsSource

__all__ = ["FollowedScene", "OwnScene", "PlanningSceneSource", "SemanticsSource"]
