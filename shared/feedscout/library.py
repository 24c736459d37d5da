"""The production filters and modules, with no network or storage."""

from collections.abc import Iterable, Mapping
from typing import Any

from feedscout.model.errors import CheckError
from feedscout.model.news import News
from feedscout.model.urldata import URLData
from feedscout.model.watch import DEFAULT_OWNER


def replay(watch: Mapping[str, Any], pages: Iterable[URLData]) -> list[list[News]]:
    """The news that a watch would give for each page, oldest page first, without status entries.

    A page that would fail its check gives none and leaves the baseline alone.
    Raises ValueError if the watch document is invalid.
    """
    # Imported here because the fetch function imports this package too, and must not load a parser.
    from feedscout.document import parse_watch
    from feedscout.modules.base import Comparison
    from feedscout.modules.recipe import Recipe

    valid = parse_watch(watch, DEFAULT_OWNER)
    recipe = Recipe.of(valid.filters, valid.module)
    baseline = None
    found: list[list[News]] = []
    for page in pages:
        try:
            content = recipe.view(page).content
        except CheckError:
            found.append([])
            continue
        found.append(recipe.module.news(Comparison(old=baseline, new=content, link=valid.url, at=page.fetched_at)))
        baseline = content
    return found
