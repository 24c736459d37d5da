"""A page whose text has not changed is not compared, and that never hides a change."""

import random

import pytest

from feedscout import replay
from feedscout.page.content_types import as_lines, read
from tests.support.fuzz_targets import SITE, mutated, page

PAGE = (
    "<head><meta name=token content=1><script>load(1)</script></head><!-- 1 --><div class=a1 id=x1><p>Fare: 4 €</p>"
    '<p>See <a href="/a.pdf" data-n=1>the list</a></p><pre>a\nb</pre><table><tr><td>x<td>y</table>'
    "<input type=hidden value=1><input type=submit value=Buy></div>"
)
MENU = "<h2>Fares</h2>" + "<a href=/more>More</a>" * 40


@pytest.mark.parametrize("module", ["auto", "diff"])
@pytest.mark.parametrize("filters", [[], [{"css": "div"}, {"remove": "pre"}]])
def test_hidden_markup_is_no_reason_to_compare_a_page(monkeypatch, module, filters):
    def pages():
        yield page(PAGE + MENU)
        monkeypatch.setattr(f"feedscout.modules.{module}.{module.title()}.compare", None)
        yield page(PAGE.replace("1", "2").replace("<pre>", "<!-- x --><style>a {}</style><pre>") + MENU)

    assert replay({"url": SITE, "module": module, "filters": filters}, pages()) == [[], []]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("4 €", "5 €"),
        ("a.pdf", "b.pdf"),
        ("Buy", "Sold"),
        ("hidden", "button"),
        ("<td>x<td>", "<td>x<td><td>"),
        ("pre>", "p>"),
        ("<head>", "<head><base href=/2027/>"),
    ],
)
def test_whatever_a_reader_could_notice_is_a_reason(old, new):
    assert not read(page(PAGE)).reads_like(read(page(PAGE.replace(old, new))))


def test_pages_that_pass_for_alike_give_the_same_lines():
    seeded, original = random.Random(1), read(page(PAGE))
    others = [read(page(mutated(PAGE, seeded))) for _ in range(1000)]
    alike = [other for other in others if original.reads_like(other)]
    assert len(alike) > 50
    assert all(as_lines(other) == as_lines(original) for other in alike)
