"""How the spider reads robots.txt."""

from feedscout.spider import robots


def test_a_line_of_robots_txt_that_the_cap_cuts_is_dropped():
    head, kept = b"User-agent: *\nDisallow: /\n#", b"\nAllow: /p"
    body = head + b"x" * (robots.MAX_BYTES - len(head) - len(kept)) + kept + b"ublic\n"
    assert not robots.Robots.read(body).allows("https://example.org/private")
