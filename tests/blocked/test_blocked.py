"""A reply with status 200 that is not the page fails with its cause, and a real page is never refused."""

import subprocess
import sys
from datetime import UTC, datetime

import pytest

from feedscout import URLData
from feedscout.blocked.detect import require_real_page
from feedscout.blocked.phrases import BlockedError, Cause
from feedscout.blocked.vendors import bot_check
from feedscout.document import parse_watch
from feedscout.errors import CheckError
from feedscout.modules.review import review
from tests.support.reading import swaps

URL = "https://harbour.example/ferries"
MENU = "".join(f'<a href="/{number}">Pier {number}</a> ' for number in range(40))
PROSE = "<p>Most visitors leave at once, so the page should say where to go next and keep the search box near.</p>"
SIGN_IN_FORM = "<form method=post><label>Name <input name=user></label><input type=password><button>Go</button></form>"


def html(title, body, head=""):
    return f"<!doctype html><html><head><title>{title}</title>{head}</head><body>{body}</body></html>"


def framed(title, body):
    return html(title, f"<header><nav>{MENU}</nav></header><main>{body}</main><footer>© Harbour Board</footer>")


def page(body, url=URL, **headers):
    return URLData(url=url, body=body.encode(), headers=headers, fetched_at=datetime(2031, 5, 1, tzinfo=UTC))


def reviewed(*pages, fetch=None, **settings):
    """The review of the last page."""
    watch, past = parse_watch({"url": URL, "module": "diff"} | settings, "ann"), None
    for each in pages:
        last = review(watch, page(each) if isinstance(each, str) else each, past, fetch)
        past = last.past
    return last


def cause_of(*pages, **settings):
    with pytest.raises(BlockedError) as refusal:
        reviewed(*pages, **settings)
    return refusal.value.cause


def cases(table):
    return pytest.mark.parametrize("case", table.values(), ids=table.keys())


TIMES = "<h1>Ferry times</h1><p>The first boat leaves at 07:10.</p><p>The last boat leaves at 21:40.</p>"
FERRIES = framed("Ferry times | Harbour", TIMES)
PUZZLE = html(
    "Making sure you're not a bot!",
    "<p>Hold on while your browser works out a riddle.</p>",
    '<meta name=robots content=noindex><script id="anubis_challenge" type="application/json">{}</script>',
)
SHELL = html("Harbour", "<noscript>Please enable JavaScript.</noscript><div id=root></div><script src=/a.js></script>")

BOT_CHECKS = {
    "anubis": PUZZLE,
    "cloudflare": html("Just a moment...", "<script>window._cf_chl_opt={}</script>"),
    "cloudflare in another language": html("Bir dakika", "<div></div><script>window._cf_chl_opt={}</script>"),
    "a stock title and nothing else": html("Just a moment...", ""),
    "a stock title and a script": html("Just a moment...", "<div id=challenge></div><script src=/c.js></script>"),
    "a stock title over a short text": html(
        "Just a moment...", "<h1>harbour.example</h1><p>Performing security verification"
    ),
    "a stock title and a plea": html(
        "Just a moment...", "<noscript>Enable JavaScript and cookies to continue</noscript>"
    ),
    "imperva": html("", '<iframe src="/_Incapsula_Resource?CWUDNSAI=9">Incapsula incident ID: 41</iframe>'),
    "datadome": html(
        "harbour.example", '<p>Please enable JS</p><script src="//ct.captcha-delivery.com/c.js"></script>'
    ),
    "perimeterx": html("Access to this page has been denied", "<div id=px-captcha></div>"),
    "aws": html("", "<script>window.gokuProps = {}</script><div id=challenge-container></div>"),
    "akamai": html(
        "Access Denied", "<h1>Access Denied</h1>You don't have permission.<p>https://errors.edgesuite.net/1"
    ),
    "a captcha": html("Harbour", "<p>Confirm that you are not a robot.<form><div class=g-recaptcha></div></form>"),
    "typed characters": html(
        "Harbour", "<h4>Type the characters you see</h4><form action=/captcha><input name=captcha>"
    ),
    "no known vendor": html("Harbour", "<h1>Verify you are human</h1><p>This takes a few seconds."),
    "in the site's frame": framed("Harbour", "<h1>Are you a robot?</h1><p>We noticed unusual activity."),
}
IMPOSTORS = {name: (Cause.BOT_CHECK, body) for name, body in BOT_CHECKS.items()} | {
    "denied": (Cause.DENIED, html("403 Forbidden", "<h1>Forbidden</h1><p>You don't have permission.")),
    "rate limit": (Cause.RATE_LIMIT, html("Harbour", "<h1>Too Many Requests</h1>")),
    "rate limit in JSON": (Cause.RATE_LIMIT, '{"message": "API rate limit exceeded", "code": 429}'),
    "not found": (Cause.NOT_FOUND, html("404 Not Found", "<center><h1>404 Not Found</h1></center><hr>nginx")),
    "not found in the frame": (
        Cause.NOT_FOUND,
        framed("Harbour", "<h1>Oops! That page can't be found.</h1><p>Try a search?"),
    ),
    "not found by its number": (Cause.NOT_FOUND, framed("Harbour", "<h1>404</h1><p>This page does not exist.")),
    "not found in German": (Cause.NOT_FOUND, framed("Seite nicht gefunden | Hafen", "<h1>Seite nicht gefunden</h1>")),
    "gateway": (Cause.ERROR, html("502 Bad Gateway", "<h1>502 Bad Gateway</h1><hr>nginx")),
    "database": (Cause.ERROR, html("Database Error", "<h1>Error establishing a database connection</h1>")),
    "something went wrong": (Cause.ERROR, framed("Harbour", "<h1>Something went wrong</h1><p>Please try again later.")),
    "plain text": (Cause.ERROR, "Internal Server Error"),
    "a crash of PHP": (
        Cause.ERROR,
        "<br><b>Fatal error</b>: Uncaught PDOException: refused in <b>/srv/db.php</b> on line <b>9</b>",
    ),
    "unavailable": (Cause.UNAVAILABLE, html("Service Unavailable", "<h2>Service Unavailable</h2><p>Try again later.")),
    "maintenance": (
        Cause.MAINTENANCE,
        html("Site Maintenance", "<h1>We'll be back soon!</h1><p>We're performing some maintenance."),
    ),
    "maintenance of WordPress": (
        Cause.MAINTENANCE,
        html("Maintenance", "<h1>Briefly unavailable for scheduled maintenance. Check back in a minute.</h1>"),
    ),
    "parked": (Cause.PARKED, html("harbour.example", "<h1>This domain is for sale</h1><p>Make an offer.")),
    "a server with no site": (
        Cause.PARKED,
        html("Welcome to nginx!", "<h1>Welcome to nginx!</h1><p>It needs setting up."),
    ),
    "shell": (Cause.SHELL, SHELL),
    "shell that is loading": (Cause.SHELL, html("Harbour", "<div id=app>Loading…</div><script src=/a.js></script>")),
    "shell that pleads": (
        Cause.SHELL,
        html("Harbour", "<p>This site requires JavaScript.</p><script src=/a.js></script>"),
    ),
    "shell in the frame": (Cause.SHELL, framed("Harbour", "<div id=app></div><script src=/a.js></script>")),
}

REAL = {
    "an article on error pages": framed("Why 404 pages matter", f"<h1>Why 'page not found' pages matter</h1>{PROSE}"),
    "a long reference page": framed("404 Not Found", f"<h1>404 Not Found</h1>{PROSE * 30}"),
    "a short reference page": framed(
        "502 Bad Gateway - HTTP reference", f"<h1>502 Bad Gateway</h1>{PROSE}<pre><code>HTTP/1.1 502</code></pre>"
    ),
    "a post with a stock title": framed(
        "Are you a robot?", f"<article><h1>Are you a robot?</h1><time>1 May</time>{PROSE * 3}</article>"
    ),
    "a question about an error": framed("Internal Server Error - Forum", f"<h1>Internal Server Error</h1>{PROSE * 9}"),
    "an article that quotes a vendor": html("Notes", "<h1>Notes</h1><p>Its page sets <code>_cf_chl_opt</code> first."),
    "an article on captchas": html(
        "Captchas", "<h1>On captchas</h1><p>Sites ask you to verify you are human too often."
    ),
    "a form with a captcha": html(
        "Contact", "<h1>Contact</h1><form><textarea></textarea><p>Show you are not a robot<div class=g-recaptcha></div>"
    ),
    "a page behind a vendor": html(
        "Tides", '<p>High water 14:02<script src="/cdn-cgi/challenge-platform/a.js"></script>'
    ),
    "a song": html("Just a Moment", "<h1>Just a Moment</h1><p>The new single is out on 4 June."),
    "a room": html("Room 404", "<h1>Room 404</h1><p>Free until noon."),
    "a count": "404",
    "one word": html("", "Open"),
    "a product": framed("Kettle", "<h1>Kettle</h1><h2>Temporarily unavailable</h2><p>Try again next week."),
    "a department": framed("Maintenance", "<h1>Maintenance</h1><p>Report a leak on extension 40."),
    "planned work": framed("Scheduled maintenance", "<h1>Scheduled maintenance</h1><p>The lock closes on 3 May."),
    "a list of faults": framed(
        "Issues", '<h2><a href="/9">502 Bad Gateway</a></h2><h2><a href="/8">Page not found</a></h2>'
    ),
    "no results": framed("Jobs", "<h1>Jobs</h1><p>No jobs found. Check back later."),
    "a list of errors": '{"errors": [], "status": "ok"}',
    "data with a message": '{"message": "Service unavailable", "line": "Northern"}',
    "a log": "07:00 started\n07:05 Internal Server Error\n07:06 restarted\n07:07 fine",
    "a page with a widget": html("Tides", "<p>High water 14:02</p><div id=app></div><script src=/a.js></script>"),
    "a page that is all header": html(
        "Tides", "<header><h1>High water 14:02</h1></header><div id=app></div><script></script>"
    ),
    "a page with a sign-in box": framed(
        "Club", f"<h1>Club</h1><p>Training moves to Friday.</p><h2>Log in</h2>{SIGN_IN_FORM}"
    ),
    "help on signing in": framed("How to sign in", f"<h1>How to sign in</h1>{PROSE}"),
}
STATES = {
    "an outage": (
        html("Harbour status", "<h1>All systems operational</h1>"),
        html("Harbour status", "<h1>Service unavailable</h1>"),
    ),
    "maintenance": (
        html("Harbour", "<h1>All systems operational</h1>"),
        html("Harbour", "<h1>Down for maintenance</h1><p>We'll be back soon."),
    ),
    "a component": (
        html("Harbour", "<h1>Booking</h1><p class=status>Fine</p>"),
        html("Harbour", "<h1>Booking</h1><p class=status>Internal Server Error</p>"),
    ),
    "one line": (html("Lift", "<p>Working"), html("Lift", "<p>Under maintenance")),
    "one heading": (
        html("Lift", "<h1>Lift</h1><h2>Working</h2>"),
        html("Lift", "<h1>Lift</h1><h2>Under maintenance</h2>"),
    ),
    "plain text": ("OK", "Service Unavailable"),
    "JSON": ('{"status": "ok", "message": "Fine"}', '{"status": "down", "message": "Down for maintenance"}'),
    "a banner": (FERRIES, FERRIES.replace("<main>", "<main><h1>Site maintenance</h1><p>Try again after 22:00.")),
    "a stock state": (
        framed("Kettle", "<h1>Kettle</h1><p>In stock, and sent out on the same day</p>"),
        framed("Kettle", "<h1>Kettle</h1><h2>Temporarily unavailable</h2><p>Try again next week."),
    ),
    "appointments": (
        html("Visas", "<h1>Appointments</h1><p>Next free day: 4 June, at the main office</p>"),
        html("Visas", "<h1>Appointments</h1><p>Service unavailable</p>"),
    ),
}
SIGN_INS = {
    "a form": html("Harbour", f"<h1>Sign in</h1>{SIGN_IN_FORM}"),
    "in the frame": framed("Log in | Harbour", f"<h1>Welcome back</h1>{SIGN_IN_FORM}"),
    "in an unknown language": html("Satama", f"<h1>Kirjaudu</h1>{SIGN_IN_FORM}"),
    "the name first": html("Sign in", "<h1>Sign in</h1><form><input type=email><button>Next</button></form>"),
    "under the page's own title": framed(
        "Ferry times | Harbour", f"<h1>Ferry times</h1><p>Please log in to see this page.</p>{SIGN_IN_FORM}"
    ),
}


def typed(body):
    return page(body, **{"content-type": "application/json"}) if body.startswith("{") else page(body)


@cases(IMPOSTORS)
def test_an_impostor_fails_with_its_cause_on_the_first_check_and_later(case):
    cause, body = case
    assert (cause_of(typed(body)), cause_of(FERRIES, typed(body))) == (cause, cause)


@cases(REAL)
def test_a_real_page_is_watched_and_its_changes_are_told(case):
    changed = (
        case.replace("</body>", "<p>Signed, the harbour master</p></body>")
        .replace("ok", "no")
        .replace("North", "South")
    )
    assert len(reviewed(typed(case), typed(changed if changed != case else f"{case}1")).verdict.news) == 1


@cases(STATES)
def test_a_page_that_reports_trouble_is_news_and_so_is_its_recovery(case):
    well, ill = map(typed, case)
    assert len(reviewed(well, ill).verdict.news) == len(reviewed(well, ill, well).verdict.news) == 1


def test_a_status_page_can_be_added_during_an_outage():
    assert reviewed(html("Harbour status", "<h1>Down for maintenance</h1>")).is_first


def test_a_status_page_can_itself_be_down_or_guarded():
    well = html("Harbour status", "<h1>All systems operational</h1>")
    assert cause_of(well, IMPOSTORS["gateway"][1]) is Cause.ERROR
    assert cause_of(well, PUZZLE) is Cause.BOT_CHECK


def test_a_watch_that_looks_for_the_words_of_an_error_page_gets_them():
    down = html("Harbour", "<h1>Down for maintenance</h1>")
    assert cause_of(FERRIES, down) is Cause.MAINTENANCE
    assert reviewed(FERRIES, down, filters={"keep_lines": "(?i)maintenance|closed"}).verdict.watched == (
        "Down for maintenance",
    )


def test_a_watch_can_wait_for_a_maintenance_page_to_go():
    down = html("Harbour", "<h1>Down for maintenance</h1>")
    assert len(reviewed(down, FERRIES, filters={"if_lacks": "maintenance"}).verdict.news) == 1


def test_a_condition_is_not_met_by_an_impostor():
    for body in (SHELL, PUZZLE):
        assert cause_of(FERRIES, body, filters={"if_lacks": "Cancelled"}) in (Cause.SHELL, Cause.BOT_CHECK)


def test_a_value_is_read_from_the_structured_data_of_a_shell():
    data = '{"@type": "Product", "name": "Ticket", "offers": {"@type": "Offer", "price": "4.50"}}'
    shell = SHELL.replace("</body>", f'<script type="application/ld+json">{data}</script></body>')
    assert "5.20" in reviewed(shell, shell.replace("4.50", "5.20"), module="value").verdict.news[0].title
    assert cause_of(shell, SHELL, module="value") is Cause.SHELL


def test_a_header_can_announce_a_bot_check_whatever_the_body():
    for body in (FERRIES, ""):
        assert cause_of(page(body, **{"X-Amzn-Waf-Action": "challenge"})) is Cause.BOT_CHECK


@cases(SIGN_INS)
def test_a_sign_in_page_in_place_of_the_content_fails(case):
    assert cause_of(FERRIES, case) is Cause.SIGN_IN


@cases(SIGN_INS)
def test_a_redirect_to_a_sign_in_page_fails_on_the_first_check_too(case):
    assert cause_of(page(case, "https://harbour.example/account/login?next=/ferries")) is Cause.SIGN_IN


@cases(SIGN_INS)
def test_a_sign_in_page_can_be_watched_for_its_own_notices(case):
    url = "https://harbour.example/login"
    pages = (page(each, url) for each in (case, case.replace("<form", "<p>Closed on Sunday for an upgrade.</p><form")))
    assert len(reviewed(*pages, url=url).verdict.news) == 1


def test_a_short_page_with_a_sign_in_box_can_be_rewritten():
    old, new = (html("Club", f"<div>{text}</div>{SIGN_IN_FORM}") for text in ("Training is on Friday.", "No training."))
    assert len(reviewed(old, new).verdict.news) == 1


def test_a_selector_can_read_the_data_in_a_shell():
    shell = SHELL.replace("</body>", '<script id=data type="application/json">{"seats": 4}</script></body>')
    assert "4" in " ".join(reviewed(shell, filters={"css": "#data"}).verdict.watched)


@pytest.mark.parametrize("filters", [{"css": "#root"}, {"css": "#times"}, {"css": "body"}, {"keep_lines": "Cancelled"}])
def test_filters_do_not_make_content_of_a_shell(filters):
    assert cause_of(SHELL.replace("<div id=root>", "<div id=root>Loading"), filters=filters) is Cause.SHELL


def test_a_picture_with_no_words_is_not_a_shell():
    assert require_real_page(page(html("Webcam", "<img src=/quay.jpg><script src=/count.js></script>"))) is None


def test_a_bot_check_in_place_of_an_items_full_text_is_left_out():
    listing = html("News", "".join(f'<article><a href="/{n}">Crane number {n} is back</a></article>' for n in "123"))
    module = {"items": {"item": "article", "full_text": True}}
    verdict = reviewed(listing, module=module, fetch=lambda url: page(PUZZLE, url)).verdict
    assert len(verdict.news) == 3
    assert "riddle" not in str(verdict.news)
    assert "bot check" in verdict.ignored[0].reason


def test_the_cause_quotes_a_headline_briefly_and_on_one_line():
    with pytest.raises(CheckError, match=r'^the site sent an error page \("Bad Gateway \| x+…?.{0,3}\): this usually'):
        reviewed(html(f"Bad Gateway\n| {'x' * 100}", ""))


def test_a_bot_check_is_an_outage_and_never_a_change(world):
    site = world.site
    site.serve("/page", FERRIES)
    world.save()
    world.check_now()
    for attempt in range(3):
        site.serve("/page", PUZZLE.replace("{}", f'{{"n": {attempt}}}'))
        assert world.check_now().error.startswith("a bot check blocked the fetch (Anubis)")
    site.serve("/page", FERRIES)
    assert world.check_now().error is None
    assert (world.changes(), world.notices()) == ([], ["Now watching", "Watch is broken", "Watch is back"])
    assert b"riddle" not in world.feed()
    assert site.paths == ["/page"] * 5

    site.serve("/page", FERRIES.replace("first boat", "early boat"))
    world.check_now()
    assert swaps(world.changes()) == [("first", "early")]


@pytest.mark.parametrize("name", ["anubis", "cloudflare", "imperva", "datadome", "akamai", "no known vendor"])
def test_a_bot_check_behind_an_error_status_is_named(name):
    assert bot_check({}, BOT_CHECKS[name].encode()).startswith("a bot check blocked the fetch")


def test_an_error_that_only_passed_through_a_vendor_is_no_bot_check():
    for title in ("503 Service Unavailable", "403 Forbidden"):
        body = html(title, '<script src="/cdn-cgi/challenge-platform/a.js"></script>')
        assert bot_check({"Server": "cloudflare"}, body.encode()) is None


def test_naming_a_refusal_loads_no_parser():
    code = "import sys, feedscout.blocked.vendors; sys.exit('selectolax' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize("row", ["<td>Boiler<td>Service unavailable", "<td>Name<td>Not found<td>Found"])
def test_a_cell_within_a_table_is_not_the_pages_headline(row):
    before, now = (page(f"<title>Plant</title><table><tr>{each}<tr><td>Pump<td>OK</table>") for each in ("<td>OK", row))
    assert require_real_page(now, before) is None


def test_an_error_page_made_of_custom_elements_is_refused():
    error = page("<app-title>Page not found</app-title><app-text>We could not find what you wanted</app-text>")
    with pytest.raises(BlockedError, match="not found"):
        require_real_page(error)
