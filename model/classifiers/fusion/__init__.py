"""The default method: evidence from many sources, weighed by networks that were trained on news."""
