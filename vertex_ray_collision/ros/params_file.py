"""Reads a ROS 2 parameter file without ROS, for launch files and users' own programs."""

from ..settings.params_file import NODE_NAME, applies, has_bodies, read, sections

__all__ = ["NODE_NAME", "applies", "has_bodies", "read", "sections"]
