"""Plans the crawl for a file's parent page. Pure: no network, clock or storage."""
