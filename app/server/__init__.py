"""The one process that owns the archive, and who may talk to it."""
