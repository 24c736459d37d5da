"""Pages with a site's template round them, and a watch that reads them without a network."""

from datetime import timedelta

from feedscout import replay
from feedscout.document import parse_watch
from feedscout.model.change_log import ChangeLog
from feedscout.modules.review import review
from tests.support.listings import MENU, NOW, SENTENCE, TITLES, URL, response

ARTICLE = "".join(f"<p>{title}. {SENTENCE * 2}</p>" for title in TITLES)


def whole_page(main=f"<h1>Fares</h1>{ARTICLE}", *, footer="Run by the harbour board", aside="", head=""):
    return (
        f'<!doctype html><html lang="en"><head><title>Harbour</title>{head}</head><body>'
        f"<header><nav><ul>{MENU}</ul></nav></header><main>{main}</main>{aside}"
        f'<footer><ul>{MENU}</ul><p class="owner">{footer}</p></footer></body></html>'
    )


def responses(bodies, minutes=60):
    return [response(body, at=NOW + timedelta(minutes=n * minutes)) for n, body in enumerate(bodies)]


def entries(*bodies, minutes=60, **watch):
    """Of each check but the first."""
    return replay({"url": URL} | watch, responses(bodies, minutes))[1:]


def titles(*bodies, **options):
    return [[each.title for each in found] for found in entries(*bodies, **options)]


def reviews(*bodies, minutes=60, **watch):
    valid, found = parse_watch({"url": URL} | watch, "default"), []
    for page in responses(bodies, minutes):
        found.append(review(valid, page, found[-1].past if found else None))
    return found


def change_log(*bodies, **options):
    return ChangeLog.of(reviews(*bodies, **options)[-1].past.memory)
