"""The `doctor` executable: it watches a running system, and says what is wrong with it."""
