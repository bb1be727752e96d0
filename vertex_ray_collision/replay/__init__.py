"""The monitor run over a recorded bag, without ROS. Importing its modules needs `rosbags`."""
