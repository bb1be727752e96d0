"""Measurements against peers. Run them with make; docs/ holds their results."""
