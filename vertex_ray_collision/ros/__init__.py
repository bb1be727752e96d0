"""The ROS 2 node: a thin layer that carries messages to and from the monitor."""
