import html
import json
import random
import re
from urllib.parse import quote, quote_plus

import pytest

from feedscout.fetch import http_request
from feedscout.fetch.masking import Masker

SECRET = 'a/b c+d&e="f"\\/<é>%41\'😀-1'


def in_json(text):
    return json.dumps(text)[1:-1]


def in_php(text):
    return in_json(text).replace("/", "\\/")


SPELLERS = {
    "plain": str,
    "JSON": in_json,
    "JSON in UTF-8": lambda text: json.dumps(text, ensure_ascii=False)[1:-1],
    "JSON with escaped slashes": in_php,
    "JSON that is safe in HTML": lambda text: re.sub("[<>&'+=]", lambda c: f"\\u{ord(c[0]):04X}", in_json(text)),
    "JSON, every character": lambda text: "\\u" + text.encode("utf-16-be").hex(" ", 2).replace(" ", "\\u"),
    "JSON within JSON": lambda text: in_php(in_php(text)),
    "JSON within HTML": lambda text: html.escape(in_php(text)),
    "HTML within JSON": lambda text: in_php(html.escape(text)).replace("&", "\\u0026"),
    "path": quote,
    "form": quote_plus,
    "lower-case percent": lambda text: re.sub("%..", lambda found: found[0].lower(), quote(text, safe="")),
    "percent twice": lambda text: quote_plus(quote_plus(text)),
    "percent, every byte": lambda text: "".join(f"%{byte:02X}" for byte in text.encode()),
    "address within JSON": lambda text: in_php(quote(text)),
    "HTML": html.escape,
    "HTML twice": lambda text: html.escape(html.escape(text)),
    "HTML by name": lambda text: html.escape(text).replace("é", "&eacute;").replace("/", "&sol;"),
    "HTML by number": lambda text: "".join(f"&#{ord(each):03};" for each in text),
    "HTML in hex": lambda text: "".join(f"&#x{ord(each):X};" for each in text),
    "script": lambda text: repr(text)[1:-1],
}


@pytest.mark.parametrize("spelling", SPELLERS)
def test_a_secret_is_masked_in_each_spelling(spelling):
    choose = random.Random(spelling).choices
    for secret in (SECRET, *("x" + "".join(choose(SECRET, k=10)) + "z" for _ in range(15))):
        assert Masker([secret]).text(f"one {SPELLERS[spelling](secret)} two") == "one ******** two", secret


def test_other_text_stays():
    text = f"short {SECRET[:-1]}2 {SECRET.upper()}"
    assert Masker([SECRET, "short"]).text(text) == text


def test_a_message_that_cut_a_secret_short_keeps_none_of_it():
    assert Masker([SECRET]).message(f"could not load /a?k={quote(SECRET[:9])}…") == "could not load /a?k=********…"


def test_a_page_of_backslashes_ends():
    page = ("\\" * 7 + "/") * 2000
    assert Masker(["\\/" * 40 + "x"]).text(page) == page


def test_a_spelling_that_an_earlier_release_left_in_the_baseline_is_no_change(local, site, monkeypatch):
    def publish(day):
        site.serve("/page", f'{{"token": "dummy\\/token", "day": "{day}"}}', content_type="application/json")

    local.save(login={"bearer": "dummy/token"})
    publish("Tuesday")
    with monkeypatch.context() as patch:
        patch.setattr(http_request.HttpAuth, "masked", lambda _, page: page)
        local.check_now()
    assert local.check_now().news == []
    publish("Friday")
    (news,) = local.check_now().news
    assert "Friday" in news.title
    assert b"dummy" not in local.feed()
