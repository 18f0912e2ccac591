"""One module for each page, each with a `show(monitor)`."""
