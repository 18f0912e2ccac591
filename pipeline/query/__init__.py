"""The query language: from what a user typed to the terms that the search index evaluates."""
