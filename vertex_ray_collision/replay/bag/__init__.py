"""Reads ROS 2 bags. Whole files go through `rosbags`, and those that it refuses are scanned."""

from .bag import Bag
from .records import GAP, Record, Topic

__all__ = ["GAP", "Bag", "Record", "Topic"]
