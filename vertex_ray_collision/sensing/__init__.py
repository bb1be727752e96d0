"""From the frames of a depth camera or a lidar to a Cloud."""
