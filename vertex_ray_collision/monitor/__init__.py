"""The live scene without ROS: messages go in, and verdicts come out.

Time and the loader are handed in, so the same messages always give the same verdicts.
"""
