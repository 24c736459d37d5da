"""Fetching: the `Fetcher` protocol, plain HTTP and the browser, the address guard and login sessions."""

from feedscout.fetch.browser_fetcher import BrowserFetcher
from feedscout.fetch.fetcher import FetcherFactory

DEFAULT_FETCHER: FetcherFactory = BrowserFetcher
"""The one place where an implementation is chosen. Checks and previews know only the protocol."""
