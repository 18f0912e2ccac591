"""A fictional outlet on loopback, so that the whole monitor can be tried without the internet."""
