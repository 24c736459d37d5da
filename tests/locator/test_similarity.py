"""Which links tell the spider that a page may be the file's parent."""

import pytest

from feedscout.locator.similarity import matches_only_by_template, may_be_edition
from feedscout.page.links import Link

SITE = "https://example.org"


@pytest.mark.parametrize(
    ("known", "url", "expected"),
    [
        ("/files/rates-2026-08.pdf", f"{SITE}/files/rates-2026-08.pdf", True),
        ("/files/rates-2026-08.pdf", f"{SITE}/uploads/Rates_October_2026.pdf", True),
        ("/files/rates-2026-08.pdf", "https://cdn.example.net/9b2d1c0e77aa/rates-2026-09.pdf", True),
        ("/dl/kit-1.9-win64.zip", f"{SITE}/dl/kit-2.0-windows-x64-portable.zip", True),
        ("/get?id=71", f"{SITE}/get?id=95", True),
        ("/get?id=71", f"{SITE}/news?id=71", False),
        ("/files/rates-2026-08.pdf", f"{SITE}/files/minutes-2026-08.pdf", False),
        ("/files/rates-2026-08.pdf", f"{SITE}/files/rates-2026-08.html", False),
        ("/files/rates-2026-08.pdf", f"{SITE}/rates", False),
        ("/files/2026-08.pdf", f"{SITE}/minutes/2026-08.pdf", False),
    ],
)
def test_only_an_address_like_the_files_may_be_an_edition(known, url, expected):
    assert may_be_edition(SITE + known, url) == expected


def test_a_nameless_address_needs_its_own_link_or_its_text_to_be_more_than_a_guess():
    known, other = f"{SITE}/get?id=71", f"{SITE}/get?id=95"
    before = [Link(known, "Fares, May 2026")]
    assert matches_only_by_template(known, [Link(other, "Minutes")], before)
    assert not matches_only_by_template(known, [Link(other, "Fares, June 2026")], before)
    assert not matches_only_by_template(known, [Link(known)], [])
    assert not matches_only_by_template(f"{SITE}/fares-71.pdf", [Link(f"{SITE}/fares-95.pdf")], [])
