"""Deleting a user, so that a later one of that name finds nothing."""

from feedscout.feeds.formats import FORMATS
from feedscout.service.access import Access
from feedscout.service.account import Account
from feedscout.service.member import rate_key
from feedscout.service.platform import Platform
from feedscout.service.user_previews import forget_previews, refusals_key
from feedscout.service.watch_lock import forget_turns


def erase_user(platform: Platform, name: str) -> None:
    """They are locked out first and forgotten last, so this can be run again if it is cut short."""
    backend, access, account = platform.backend, Access(platform.backend), Account(platform, name)
    access.revoke_all(name)
    account.remove(account.ids())
    for secret in account.secrets.users():
        account.secrets.remove(secret)
    for cell in (backend.store.collection(name, tag) for tag in (None, *backend.store.tags(name))):
        if collection := cell.get():
            backend.bucket.delete(form.path(collection.feed_token) for form in FORMATS.values())
            cell.delete()
    forget_previews(backend, name)
    backend.table.delete([rate_key(name), refusals_key(name)])
    forget_turns(backend, name)
    access.forget(name)
