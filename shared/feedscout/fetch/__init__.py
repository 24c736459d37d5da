"""Fetching: the `Fetcher` protocol, its HTTP implementation, the address guard and login sessions."""

from feedscout.fetch.fetcher import FetcherFactory
from feedscout.fetch.http_fetcher import HttpFetcher

DEFAULT_FETCHER: FetcherFactory = HttpFetcher
"""The one place where an implementation is chosen. Checks and previews know only the protocol."""
