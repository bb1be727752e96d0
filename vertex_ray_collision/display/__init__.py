"""What is drawn of a verdict, in RViz and in plots."""
