"""The busy and the large messages, read and written as bytes.

Building rclpy's message objects would be most of the node's cost, and would hold the interpreter
lock for many ticks on a large message. Tests hold these formats to rclpy's own.
"""
