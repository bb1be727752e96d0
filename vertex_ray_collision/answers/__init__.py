"""What the node says about the state of the world."""
