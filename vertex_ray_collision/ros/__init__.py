"""The ROS 2 node.

Only `main`, `node`, `parameters`, `topics`, `clock`, `workers` and `helpers` import ROS. The rest
is plain Python, which the command line shares and tests reach without a ROS install.
"""
