"""From a feed's address to articles for the archive: downloading, parsing, extracting and crawling."""
