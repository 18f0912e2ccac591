"""The HTTP client, with what it owes to each host and where it may go."""
