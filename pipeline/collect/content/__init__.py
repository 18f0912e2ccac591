"""What downloaded bytes say: the items of a feed and the story of a page. It runs in the workers."""
