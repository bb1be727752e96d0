"""The demos: scenes that need no download, and what moves them."""
