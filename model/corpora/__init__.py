"""Labelled texts to train and evaluate on: PubMed XML, .nbib exports and tables."""
