"""The live scene without ROS: messages go in, and verdicts come out."""
