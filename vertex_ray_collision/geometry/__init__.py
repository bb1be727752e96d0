"""Meshes, clouds and poses, and the files that they are read from."""
