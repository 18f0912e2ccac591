"""How much news there is on a topic over time, and what it is made of."""
