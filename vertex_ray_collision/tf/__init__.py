"""A transform buffer with tf2's rules, fed with serialised messages."""
