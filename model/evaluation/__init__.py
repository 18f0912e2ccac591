"""How good a classifier is: the scores, and the report that explains them."""
