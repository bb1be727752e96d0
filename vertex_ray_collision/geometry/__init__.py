"""Meshes: making them, loading them, and the ray test in plain NumPy."""
