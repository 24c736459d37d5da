"""Finds the sign-in page that a watched page leads to: by a redirect, in place, by a meta refresh or by a link.

A page cannot choose who gets the password. So the form must be on the watch's own origin, and another is only named.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from feedscout.blocked.sign_in_page import shows_sign_in_page
from feedscout.errors import CheckError
from feedscout.logins.base import Browse, DeniedPageError
from feedscout.logins.detect import has_script_tag, is_shell
from feedscout.logins.html_forms import forms_of
from feedscout.model.credentials import FieldNames
from feedscout.model.forwarding import refresh_of
from feedscout.model.source import Source
from feedscout.model.urldata import URLData
from feedscout.page.content_types import read
from feedscout.page.page import Page
from feedscout.text.address import WEB_SCHEMES, fragment_of, is_same_origin, origin_of, resolve, without_fragment
from feedscout.text.sign_in_words import (
    OTHER_PURPOSE,
    OTHER_WAY,
    SIGN_IN_LABEL,
    SIGN_OUT_WORDS,
    is_sign_in_url,
)

MAX_SEARCH_REQUESTS = 5

_LABEL = re.compile(SIGN_IN_LABEL, re.IGNORECASE)
_SIGN_OUT = re.compile(SIGN_OUT_WORDS, re.IGNORECASE)
_LONGEST_LABEL = 4
"""In words. A longer one is a headline."""
_MOST_LINKS = 3000


class SignInPage(NamedTuple):
    page: URLData
    address: str
    """That led to it, with any fragment."""


def sign_in_page_for(browse: Browse, wanted: str, names: FieldNames) -> SignInPage:
    """The page with the form, or else one on which a browser may find it. Raises CheckError.

    A page that leads nowhere, such as a bare 403 or a file, gives way to the site's front page.
    """
    search = _Search(browse, wanted, names, waiting=[wanted, f"{origin_of(wanted)}/"])
    asked: set[str] = set()
    while search.waiting and len(asked) < MAX_SEARCH_REQUESTS:
        if without_fragment(address := search.waiting.pop(0)) not in asked:
            asked.add(without_fragment(address))
            if found := search.look_at(address):
                return found
    return search.last_resort()


@dataclass
class _Search:
    browse: Browse
    wanted: str
    names: FieldNames
    waiting: list[str]
    scripted: list[SignInPage] = field(default_factory=list)
    """Pages whose scripts may draw a form."""
    foreign: list[str] = field(default_factory=list)
    denial: str = ""
    """Of the wanted page."""

    def look_at(self, address: str) -> SignInPage | None:
        if (page := self._page_at(address)) is None:
            return None
        found, ways = SignInPage(page, address), list(dict.fromkeys(_ways_on(page)))
        if _has_the_form(page, self.names):
            return found
        if view := next((url for url in ways if _is_a_view_of(page, url)), None):
            return SignInPage(page, view)
        if has_script_tag(page):
            if not ways and (is_sign_in_url(page.url) or (address == self.wanted and is_shell(page))):
                return found
            self.scripted.append(found)
        self.foreign += (url for url in ways if not is_same_origin(self.wanted, url))
        self.waiting[:0] = [url for url in ways if is_same_origin(self.wanted, url)][:2]
        return None

    def last_resort(self) -> SignInPage:
        """A site's own sign-in page may draw a form beside its links to other sites."""
        if own := next((each for each in self.scripted if is_sign_in_url(each.page.url)), None):
            return own
        if self.foreign:
            raise _on_another_site(self.foreign[0])
        if self.scripted:
            return self.scripted[0]
        raise CheckError(f"the page leads to no sign-in form{self.denial}; give its address as the login's `url`")

    def _page_at(self, address: str) -> URLData | None:
        try:
            page: URLData | None = self.browse(Source(url=without_fragment(address)))
        except DeniedPageError as error:
            page = error.page
            self.denial = f" ({error})" if address == self.wanted else self.denial
        if page is None or is_same_origin(self.wanted, page.url):
            return page
        if address == self.wanted:
            raise _on_another_site(page.url)
        self.foreign.append(page.url)
        return None


def opened(browse: Browse, url: str, names: FieldNames) -> URLData:
    """The page at a sign-in address, which may come with a 401 or 403 if it has the form."""
    try:
        return browse(Source(url=url))
    except DeniedPageError as error:
        if error.page and _has_the_form(error.page, names):
            return error.page
        raise


def _has_the_form(page: URLData, names: FieldNames) -> bool:
    """A lone field counts only where all says that it is for signing in. It may be a search or a newsletter."""
    forms = [form for form in forms_of(page, names) if form.password or (form.username and form.score >= 0)]
    if any(form.password or form.score > 0 for form in forms):
        return True
    return bool(forms) and (is_sign_in_url(page.url) or (shows_sign_in_page(page) and not any(_ways_on(page))))


def _ways_on(page: URLData) -> Iterator[str]:
    """The addresses by which the page offers to sign in, the likeliest first."""
    refresh = refresh_of(page.url, page.header("content-type") or "", page.header("refresh") or "", page.body)
    if refresh and refresh.url.startswith(WEB_SCHEMES) and refresh.leaves_a_stub(page.url, page.body):
        yield resolve(page.url, refresh.url) or refresh.url
    ranked = []
    for url, label in _links_on(page):
        is_labelled = len(label.split()) <= _LONGEST_LABEL and bool(_LABEL.search(label))
        is_other = _SIGN_OUT.search(f"{label} {url}") or (OTHER_PURPOSE.search(label) and not is_labelled)
        is_elsewhere = without_fragment(url) != page.url or _is_a_view_of(page, url)
        if url.startswith(WEB_SCHEMES) and is_elsewhere and not is_other and (is_labelled or is_sign_in_url(url)):
            ranked.append((bool(OTHER_WAY.search(label)), not is_labelled, not is_sign_in_url(url), url))
    yield from (url for *_, url in sorted(ranked, key=lambda each: each[:-1]))


def _links_on(page: URLData) -> Iterator[tuple[str, str]]:
    """Each address with its label."""
    with suppress(CheckError):
        if isinstance(content := read(page), Page):
            for link in content.css("a[href]")[:_MOST_LINKS]:
                label = link.text(separator=" ").strip() or link.attributes.get("aria-label") or ""
                yield resolve(content.base, link.attributes.get("href") or "") or "", label


def _is_a_view_of(page: URLData, url: str) -> bool:
    """Whether the page's scripts draw a sign-in form for this address, as for /#/login."""
    return without_fragment(url) == page.url and is_sign_in_url(f"/{fragment_of(url)}") and has_script_tag(page)


def _on_another_site(url: str) -> CheckError:
    """Without the query, which may hold a token."""
    return CheckError(
        f"the page leads to {re.split('[?#;]', url)[0][:150]}, which is another site, so the password was not sent; "
        "if you trust that site, give its sign-in address as the login's `url`"
    )
