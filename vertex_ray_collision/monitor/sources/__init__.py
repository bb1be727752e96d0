"""The monitor's inputs, one source each."""
