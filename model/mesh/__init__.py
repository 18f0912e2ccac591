"""The MeSH vocabulary, and the everyday words that stand for its headings."""
