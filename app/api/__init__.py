"""The REST routes, one module for each group. The command line calls them too."""
