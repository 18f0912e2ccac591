"""What MeSH is, and how a text gets its headings."""
