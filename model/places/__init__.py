"""Towns, counties and regions named in a text."""
