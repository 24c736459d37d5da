"""How the spider reads robots.txt."""

import pytest

from feedscout.spider import robots


def test_a_line_of_robots_txt_that_the_cap_cuts_is_dropped():
    head, kept = b"User-agent: *\nDisallow: /\n#", b"\nAllow: /p"
    body = head + b"x" * (robots.MAX_BYTES - len(head) - len(kept)) + kept + b"ublic\n"
    assert not robots.Robots.read(body).allows("https://example.org/private")


@pytest.mark.parametrize(
    ("agent", "is_us"), [("FeedScout", True), ("feedscout/1.0", True), ("feed", False), ("feedscout-news", False)]
)
def test_robots_groups_go_by_whole_product_tokens(agent, is_us):
    assert robots.Robots(f"# Rules\rUser-agent: {agent}\nDisallow: /").allows("https://example.org/a") != is_us
