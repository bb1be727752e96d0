"""Reads ROS 2 bags: MCAP files through the `mcap` library, and SQLite files through `sqlite3`."""

from .bag import Bag
from .records import GAP, Record, RecordedTopic

__all__ = ["GAP", "Bag", "Record", "RecordedTopic"]
