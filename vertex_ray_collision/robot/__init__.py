"""A robot as URDF and SRDF describe it, and its kinematics."""
