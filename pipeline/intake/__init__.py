"""How articles get into the archive: identity, dates, stories, tagging and imported files."""
