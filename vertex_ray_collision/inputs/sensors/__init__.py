"""The obstacles that depth cameras, lidars and scanners see."""

from .feed import sensor_body
from .source import SensorSource

__all__ = ["SensorSource", "sensor_body"]
