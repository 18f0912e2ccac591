"""Finds and counts articles and stories, through indexes that follow the archive."""
