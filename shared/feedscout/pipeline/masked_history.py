"""Masks secrets in what a watch stored before they were known as such, so that the masking itself is no change."""

from dataclasses import replace
from typing import TypeVar
from urllib.parse import unquote_plus

from feedscout.fetch.masking import Masker, secrets_of, tokens_among
from feedscout.listing.seen_items import with_moved_links
from feedscout.logins.secrets import inline_values, request_with_values
from feedscout.model.credentials import LACKING, MASK, Credentials
from feedscout.model.memory import Memory
from feedscout.model.records import fingerprint
from feedscout.model.state import Baseline, PageVersion, WatchState
from feedscout.model.urldata import URLData
from feedscout.model.watch import UserURL
from feedscout.modules.review import PreviousCheck
from feedscout.page.stored_page import without_lines
from feedscout.pipeline.backend import Backend
from feedscout.pipeline.secret_moves import with_references

T = TypeVar("T", Baseline, PageVersion)

_MAY_QUOTE_THE_PAGE = ("page_title", "ignored", "unmet", "unsure_picks", "resources", "last_error")


class SecretMove:
    """An edit that takes a secret out of a watch's address or body. The watch goes on from its baseline.

    Masked pages are stored beside the others, so until the new state is written, checks under the old one find theirs.
    """

    def __init__(self, backend: Backend, old: WatchState, watch: UserURL, credentials: Credentials | None) -> None:
        self._backend, self._old, self._watch = backend, old, watch
        written = inline_values(replace(old.watch, writes_secrets_out=True), lambda _: "")
        inline = [each for each in (*written, *(credentials.inline if credentials else ())) if each.value]
        self._masker = Masker(secrets_of(credentials) if credentials else (), inline)
        self._earlier_keys: list[str] = []
        self._moved = with_references(backend.secret_store, old.watch, {})
        self._is_same_page = self._asks_for_the_same_page()

    @property
    def is_needed(self) -> bool:
        old = self._old.watch
        is_renamed = self._is_same_page and old.source.subject != self._watch.source.subject
        return is_renamed or bool(old.written_secrets and not self._watch.source.is_file)

    def _asks_for_the_same_page(self) -> bool:
        old, new = self._old.watch, self._watch
        if not new.inline_secret_names or (old.method, old.source.is_file) != (new.method, False):
            return False
        if self._moved.source.subject == new.source.subject:
            return True
        if _count_of_references(new) < _count_of_references(old):  # the baseline has a mask where the page has none
            return False
        # The user has put a reference of their own in the place of the same value.
        before, after = (
            unquote_plus(request_with_values(each, lambda name: self._backend.secret_store.secret(new.owner, name)))
            for each in (old, new)
        )
        return before == after

    def prepare(self) -> WatchState:
        """Stores the masked pages and entries, and gives the old state as it names them. Safe to repeat."""
        old, store = self._old, self._backend.store
        own = store.collection(old.watch.owner, None).get()
        for uid in (old.uid, *([own.uid] if own else [])):  # a weekly summary links to the watch's page
            for key, entry in store.entries_of(uid).items():
                if (masked := replace(self._masker.within(entry), id=entry.id)) != entry:
                    store.stage_entry(uid, key, masked)
        self._keep_session()
        self._earlier_keys = self._backend.archive.baseline_keys(old.uid)
        texts = {name: self._masker.within(getattr(old, name)) for name in _MAY_QUOTE_THE_PAGE}
        state = replace(self._store_pages(), **texts)
        reading = ("filters", "module", "render", "check_embedded_resources")
        is_read_alike = all(getattr(old.watch, name) == getattr(self._watch, name) for name in reading)
        if old.handled and old.has_handled(0) and self._is_same_page and is_read_alike:
            handled = replace(old.handled, source=self._watch.source.key, recipe=self._watch.recipe)
            return replace(state, handled=handled)
        return state

    def finish(self, state: WatchState) -> None:
        """Follows the write of the new state. It deletes only what `prepare` saw, since a check may be storing more."""
        self._store_pages()  # again, as a check that ended just before may have pruned them
        self._backend.archive.delete_baselines(self._earlier_keys, state)

    def _store_pages(self) -> WatchState:
        old = self._old
        return replace(
            old,
            baseline=old.baseline and self._baseline(old.baseline),
            previous=old.previous and self._baseline(old.previous),
            versions=tuple(self._page(each)[0] for each in old.versions),
        )

    @property
    def leaves_a_fetch_unread(self) -> bool:
        """Its job will be dropped, as it is of a source that the watch has left."""
        source = self._backend.store.source(self._old.watch.source.key).get()
        return source is not None and (source.unfinished or not self._old.has_handled(source.same_since))

    def _baseline(self, old: Baseline) -> Baseline:
        archive, uid = self._backend.archive, self._old.uid
        new, has_echo = self._page(old)
        if self._is_same_page and old.subject == self._old.watch.source.subject:
            new = replace(new, subject=self._watch.source.subject)
        memory = archive.memory(uid, old)
        if (masked := _masked_memory(self._masker, memory, has_echo=has_echo)) != memory:
            new = replace(new, memory=fingerprint(masked))
            archive.save_memory(uid, new, masked)
        return new

    def _page(self, old: T) -> tuple[T, bool]:
        """Gives what names the masked page, and whether the page had anything to mask."""
        archive, source = self._backend.archive, self._watch.source
        if (page := archive.baseline(self._old.uid, old)) is None:
            return old, False
        masked, new = self._masker.page(page), replace(old, source=source.key)
        has_echo = (masked.url, masked.body) != (page.url, page.body)
        if self._is_same_page and page.url == self._old.watch.source.url:
            masked = replace(masked, url=source.url)
        archive.save_baseline(self._old.uid, new, masked)
        return new, has_echo

    def _keep_session(self) -> None:
        """The login gets another hash, and a site may have renewed the cookies that the user gave."""
        old, new = self._old.watch, self._watch
        if old.login and self._is_same_page and (old.login, self._moved.headers) == (new.login, new.headers):
            self._backend.secret_store.copy_session(old.login_hash, new.login_hash)


def _count_of_references(watch: UserURL) -> int:
    return sum(map(len, watch.slots(with_written=False)))


def masked_alike(backend: Backend, watch: UserURL, past: PreviousCheck, page: URLData) -> PreviousCheck:
    """The last check, masked as `page` was. An earlier release knew fewer spellings of a secret."""
    login, mask = watch.login_hash, MASK.encode()
    if not login or login.startswith(LACKING) or page.body.count(mask) <= past.page.body.count(mask):
        return past
    store = backend.secret_store
    credentials = store.credentials(login)
    masker = Masker({*secrets_of(credentials), *tokens_among(store.session(login).cookies)}, credentials.inline)
    if (masked := masker.page(past.page)) == past.page:
        return past
    return replace(past, page=masked, memory=_masked_memory(masker, past.memory, has_echo=True))


def _masked_memory(masker: Masker, memory: Memory, *, has_echo: bool) -> Memory:
    """The stored lines go, since they say at which characters their links are."""
    return masker.within(with_moved_links(without_lines(memory)) if has_echo else memory)
