"""What arrives on the topics, and the sources that turn it into the scene."""
