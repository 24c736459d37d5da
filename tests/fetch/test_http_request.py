"""Which cookies and headers a request carries."""

import pytest
import requests
from requests.cookies import MockRequest, MockResponse
from urllib3 import HTTPHeaderDict

from feedscout.fetch.http_request import cookie_jar, prepared, redirected
from feedscout.model.source import Source


@pytest.mark.parametrize(
    ("attributes", "url", "sent"),
    [
        ("", "https://shop.co.uk/", "a=1"),
        ("", "https://blog.shop.co.uk/", None),
        ("; Domain=shop.co.uk", "https://blog.shop.co.uk/", "a=1"),
        ("; Domain=co.uk", "https://other.co.uk/", None),
    ],
)
def test_a_cookie_goes_only_where_it_was_meant_to(attributes, url, sent):
    jar, headers = cookie_jar(), HTTPHeaderDict({"Set-Cookie": f"a=1{attributes}"})
    jar.extract_cookies(MockResponse(headers), MockRequest(requests.Request("GET", "https://shop.co.uk/").prepare()))
    assert prepared(Source(url=url), jar, None).headers.get("Cookie") == sent


def test_a_secure_pages_address_is_not_told_in_the_clear():
    hop = Source(url="https://example.org/in", headers={"Referer": "https://example.org/form"})
    assert redirected(hop, "http://example.org/", keeps_method=False).headers == {}
    assert redirected(hop, "/home", keeps_method=False).headers == hop.headers
