"""A module's requests for further pages, under the holds that hosts have asked for."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

from feedscout.model.address import host_of
from feedscout.model.errors import CheckError
from feedscout.model.text import moment
from feedscout.model.urldata import URLData
from feedscout.model.watch import UserURL
from feedscout.pipeline.backend import Backend
from feedscout.pipeline.visit import hold_hosts
from feedscout.web.client import Client, StatusError
from feedscout.web.further import FurtherPages


@contextmanager
def further_pages(backend: Backend, watch: UserURL) -> Iterator[Callable[[str], URLData]]:
    typed = frozenset([watch.source.host] if watch.trusted else [])
    with closing(Client(backend.settings, backend.now, typed)) as client:
        pages = FurtherPages(client, backend.settings, watch.source, backend.now, backend.sleep)

        def fetch(url: str) -> URLData:
            hold = backend.store.hold(host_of(url)).get()
            if hold and backend.now() < hold.until:
                raise CheckError(f"{host_of(url)} answered 429, so it rests until {moment(hold.until)}")
            try:
                return pages(url)
            except StatusError as error:
                if error.is_rate_limit:
                    hold_hosts(backend, {host_of(url), error.host}, error)
                raise

        yield fetch
