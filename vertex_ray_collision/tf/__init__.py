"""Our own TF buffer, with tf2's rules, fed with raw messages."""
