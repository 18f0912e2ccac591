"""Turns labelled texts into the parts of a model."""
