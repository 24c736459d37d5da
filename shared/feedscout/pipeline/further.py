"""A module's requests for further pages, under the holds that hosts have asked for."""

from collections.abc import Callable

from feedscout.fetch.client import Client
from feedscout.fetch.further import FurtherPages
from feedscout.model.urldata import URLData
from feedscout.model.watch import UserURL
from feedscout.pipeline.backend import Backend
from feedscout.pipeline.holds import minding_holds


def further_pages(backend: Backend, client: Client, watch: UserURL) -> Callable[[str], URLData]:
    pages = FurtherPages(client, backend.settings, watch.source, backend.now, backend.sleep)

    def fetch(url: str) -> URLData:
        with minding_holds(backend, url):
            return pages(url)

    return fetch
