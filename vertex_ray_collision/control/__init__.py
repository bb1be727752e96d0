"""The guard: joint commands go in, and only safe ones come out."""
