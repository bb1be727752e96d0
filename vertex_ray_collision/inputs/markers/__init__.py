"""The obstacles that arrive as markers on ~/obstacles."""

from .source import MarkerSource

__all__ = ["MarkerSource"]
