"""Saved searches that tell their owners what is new."""
