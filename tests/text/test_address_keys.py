"""What each strictness takes for the same address."""

import pytest

from feedscout.text import address_keys
from feedscout.text.address import domain_of
from feedscout.text.address_keys import address_key, web_link

URL = "https://www.example.org/files/map?id=7&size=2"
STRICTNESSES = ("REQUEST", "FILE", "ITEM", "ITEM_WITHOUT_TOKENS", "PAGE", "PICTURE", "DOWNLOAD", "PATH")
LOOSE = "FILE ITEM ITEM_WITHOUT_TOKENS PAGE PATH"


@pytest.mark.parametrize(
    ("other", "same_for"),
    [
        ("https://www.example.org/files/map?size=2&id=7", " ".join(STRICTNESSES)),
        ("http://example.org/files//map/?id=7&size=2", LOOSE),
        (f"{URL}&utm_source=mail", f"{LOOSE} REQUEST DOWNLOAD"),
        (f"{URL}&session_id=12", "ITEM ITEM_WITHOUT_TOKENS PAGE DOWNLOAD PATH"),
        (f"{URL}&session_id=0123456789abcdef", "REQUEST ITEM ITEM_WITHOUT_TOKENS PAGE DOWNLOAD PATH"),
        (f"{URL}&mc_cid=1", "ITEM ITEM_WITHOUT_TOKENS PAGE DOWNLOAD PATH"),
        (f"{URL}&ref=home", "ITEM_WITHOUT_TOKENS DOWNLOAD PATH"),
        (f"{URL}&t=1767225600", "ITEM_WITHOUT_TOKENS PICTURE DOWNLOAD PATH"),
        (f"{URL}#north", "REQUEST FILE PAGE PICTURE DOWNLOAD PATH"),
        (f"{URL}#/north", "REQUEST FILE PICTURE DOWNLOAD PATH"),
        (URL.replace("id=7", "id=8"), "PATH"),
        (URL.replace("map", "plan"), ""),
        (URL.replace("example", "other"), ""),
    ],
)
def test_each_strictness_overlooks_only_what_it_names(other, same_for):
    def is_same(name):
        return len({address_key(url, getattr(address_keys, name)) for url in (URL, other)}) == 1

    assert set(filter(is_same, STRICTNESSES)) == set(same_for.split())


@pytest.mark.parametrize(
    ("href", "link"),
    [
        ("b;jsessionid=1A?z=1&utm_medium=x&a=2#top", "https://example.org/a/b?z=1&a=2#top"),
        ("/(X(1)S(abc))/b", "https://example.org/(X(1)S(abc))/b"),
        ("mailto:ann@example.org", None),
        ("javascript:go()", None),
        ("#", None),
    ],
)
def test_a_feeds_link_loses_its_campaign_and_session_and_keeps_its_order(href, link):
    assert web_link("https://example.org/a/", href) == link


@pytest.mark.parametrize(("host", "domain"), [("www.example.co.uk", "example.co.uk"), ("www.gov.uk", "www.gov.uk")])
def test_a_public_suffix_is_no_ones_domain(host, domain):
    assert domain_of(f"https://{host}/a") == domain
