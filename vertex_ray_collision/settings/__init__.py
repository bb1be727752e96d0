"""The node's parameters and their files, without ROS."""
