"""What the node publishes. Only the main boolean is sent from the ticker's own thread."""
