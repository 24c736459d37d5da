"""Plans the crawl that finds a file's parent page. Pure: no network, clock or storage.

Start at `crawl.Crawl`. It takes the next address from a priority queue (`frontier`), which is ordered by `link_score`
and filled from links and `sitemaps`, as far as `urls` and `robots` allow. `fetch.parent_search` makes the requests.
"""
