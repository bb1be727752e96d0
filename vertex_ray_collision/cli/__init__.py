"""The command line, `vertex-ray-collision`. It needs no ROS."""
