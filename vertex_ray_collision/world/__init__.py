"""The state of the world: where each body is, and why any of that is in doubt."""
