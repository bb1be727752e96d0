"""Bodies, the pairs among them, and the queries on them."""
