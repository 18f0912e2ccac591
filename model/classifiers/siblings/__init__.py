"""Kehoe and Torvik (2016): from the top of the tree down, a classifier tells each heading from its siblings."""
