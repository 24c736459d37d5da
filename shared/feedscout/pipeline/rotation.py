"""Giving a feed a new address, and ending the old one."""

from dataclasses import replace
from typing import TypeVar

from feedscout.model.state import Collection, WatchState, new_token
from feedscout.model.watch import WatchRef
from feedscout.pipeline.backend import Backend
from feedscout.pipeline.publish import publish, publish_collection
from feedscout.pipeline.sync import current_feed_url

T = TypeVar("T", WatchState, Collection)


def rotate_watch(backend: Backend, watch: WatchRef) -> None:
    if (old := backend.store.state(watch).get()) and old.retired_tokens:
        publish(backend, watch)  # ends an earlier rotation, or each failed try would leave the next more to delete
    backend.store.state(watch).update(lambda state: state and _rotated(state))
    publish(backend, watch)
    backend.store.receipt(watch).update(lambda old: old and replace(old, feed_url=current_feed_url(backend, watch)))


def rotate_collection(backend: Backend, owner: str, tag: str | None) -> None:
    if (old := backend.store.collection(owner, tag).get()) and old.retired_tokens:
        publish_collection(backend, owner, tag)
    backend.store.collection(owner, tag).update(lambda collection: collection and _rotated(collection))
    publish_collection(backend, owner, tag)


def _rotated(feed: T) -> T:
    retired = (*feed.retired_tokens, feed.feed_token)
    return replace(feed, feed_token=new_token(), retired_tokens=retired, edition=feed.edition + 1)
