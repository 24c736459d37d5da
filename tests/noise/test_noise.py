"""What the diff module ignores, and what it must tell however much that looks like noise."""

import json
import random
from datetime import UTC, datetime, timedelta

import pytest
from selectolax.lexbor import LexborHTMLParser

from feedscout import URLData
from feedscout.diff import sequences
from feedscout.document import parse_watch
from feedscout.errors import InputError
from feedscout.modules.review import review
from feedscout.noise.classify import MAX_JUDGED_LINES

URL = "https://example.org/pool"
NOW = datetime(2027, 1, 5, 8, 7, tzinfo=UTC)
PROSE = "".join(f"<p>Rule {n}: swimmers shower first, keep to their lane and follow the guard.</p>" for n in range(20))


def verdicts(*bodies, content_type="text/html", module="diff", filters=(), hours=1, **keys):
    """One for each body after the first. They are fetched so many `hours` apart."""
    watch, past, found = parse_watch({"url": URL, "module": module, "filters": list(filters), **keys}, "ann"), None, []
    for n, body in enumerate(bodies):
        headers = {"content-type": f"{content_type}; charset=utf-8"}
        page = URLData(url=URL, body=body.encode(), headers=headers, fetched_at=NOW + timedelta(hours=n * hours))
        reviewed = review(watch, page, past, has_lasted=True)
        past = reviewed.past
        found.append(reviewed.verdict)
    return found[1:]


def counts(*bodies, **options):
    return [len(verdict.news) for verdict in verdicts(*bodies, **options)]


def marked(verdict, tag):
    return [node.text() for news in verdict.news for node in LexborHTMLParser(news.html).css(tag)]


def within(html):
    return f"<nav><a href=/>Home</a></nav><main><h1>Town pool</h1>{PROSE}{html}</main>"


def around(html):
    return within("") + html


def plain(html):
    return f"<h1>Town pool</h1><p>Lanes are open all week.</p>{html}"


def pair(frame, template):
    """`[a|b]` in the template is `a` on the old page and `b` on the new."""
    pieces = template.replace("]", "[").split("[")
    return [frame("".join(p.split("|")[side] if n % 2 else p for n, p in enumerate(pieces))) for side in (0, 1)]


def teaser(name, extra=""):
    return f"<div><h3><a href='/{name}'>All about the {name}</a></h3><p>Why we like the {name}.</p>{extra}</div>"


NOISE = {
    "relative time": [
        "<p>Updated [59 minutes|2 hours] ago</p>",
        "<p>Updated [just now|an hour ago]</p>",
        "<p>Last updated [3|4] hours ago by the front desk</p>",
        "<p>Posted [today|yesterday] at 07:10</p>",
        "<p>Von Anna · vor [einer Minute|2 Stunden]</p>",
        "<p>Publié il y a [5 minutes|1 heure]</p>",
        "<p>[3|4]時間前</p>",
        "<p>Posted: [11 min 53 sec|1 hour 11 min]</p>",
        "<p>Gala <time datetime='2027-01-05T05:00'>[3h|4h]</time></p>",
        "<p>Gala</p><p>[1|2] days ago</p><p>Quiz</p><p>[2|3] days ago</p>",
    ],
    "become a date": ["<p>Posted [23 hours ago|on 4 January 2027]</p>", "<p><time>[07:26|05.01.27]</time></p>"],
    "clock": [
        "<p>Current time: [14:02|15:31]</p>",
        "<p>Page generated at 2027-01-05 [01:00:07|02:00:09] UTC</p>",
        "<p>[09:07:01|10:07:02]</p>",
        "<div id=clock>[9:15|9:45] am</div>",
        "<p>Last checked: [08:00|09:00]</p>",
        "<p>Still current at: [4|5] January 2027</p>",
    ],
    "countdown": ["<p>Offer ends in [5|4] hours 10 minutes</p>", "<p>Order within [3|2] hrs 12 mins</p>"],
    "counter": [
        "<p>[1,203|1,250] views</p>",
        "<p>Views: [99|101]</p>",
        "<p>Visitors [101|102]</p>",
        "<p>You are visitor number [00412|00413]</p>",
        "<p>This page has been viewed [10|12] times.</p>",
        "<p>By Ann Lee[| · 1 comment]</p>",
        "<p>[14|9] people are viewing this</p>",
        "<span class=like-count>[41|42]</span>",
        "<p>By Ann Lee · [No comments|1 comment]</p>",
        "<p>Number of views: [99|101]</p>",
        "<p>[41|42] out of [50|51] found this helpful</p>",
    ],
    "token": [
        "<p>Request ID: [8f3a-11c2|77b0-9e41]</p>",
        "<p>Rendered in [0.031|0.12] seconds</p>",
        "<p>Page created in [0.054|0.061] seconds with [19|21] queries.</p>",
    ],
    "counter of": ["<p>4.6 ([120|121] reviews)</p>", "<p>[12|9] sold in the last 24 hours</p>"],
    "copyright": ["<p>© 2019–[2026|2027] Town pool</p>"],
    "line breaks": ["<p>Bring a towel[ |<br>]and a coin</p>"],
    "place": [
        "<ul><li>[Baker|Driver]<li>[Driver|Baker]</ul>",
        "<p>[Alice Ash|Bob Birch]</p><p>[Bob Birch|Alice Ash]</p>",
        "<table><tr><td>[Tea<td>€4|Cake<td>€6]<tr><td>[Cake<td>€6|Tea<td>€4]</table>",
        "<dl><dt>[API<dd>Up|Web<dd>Down]<dt>[Web<dd>Down|API<dd>Up]</dl>",
        "<div class=c><h3>[Tea</h3><p>€4|Cake</h3><p>€6]</div><div class=c><h3>[Cake</h3><p>€6|Tea</h3><p>€4]</div>",
    ],
}


@pytest.mark.parametrize("frame", [plain, within, around])
@pytest.mark.parametrize(("reason", "template"), [(reason, each) for reason in NOISE for each in NOISE[reason]])
def test_noise_gives_no_entry_and_says_why(frame, reason, template):
    (verdict,) = verdicts(*pair(frame, template))
    assert [news.title for news in verdict.news] == []
    assert any(reason in each.reason for each in verdict.ignored)
    assert counts(*pair(frame, template), module={"diff": {"strict": True}}) == [1]


SHOP = [
    "<p class=price>€[24.00|19.00]</p>",
    "<span class='price counter'>[24|19]</span>",
    "<p>Only [3|2] left</p>",
    "<p>[12|11] in stock · 40 views</p>",
    "<span class=stock-count>[12|11]</span>",
    "<p>[In stock|Sold out]</p>",
    "<p>Kettle</p>[|<p>Sold out</p>]",
    "<button>[Add to cart|Notify me]</button>",
    "<aside><p>$[5|6]</p><a href=/buy>Buy</a></aside>",
    "<div class=sidebar><a href=/kettle>Kettle</a><p>[4|3] left</p></div>",
    "<div class=promo>Kettle now €[24|19]</div>",
    "<div class=ad><a href=/bike>Red bicycle</a><p>€[120|90]</p></div>",
    "<p>Ships in [3|2] days</p>",
    "<aside><p>$5</p><button>[Buy|Ask us]</button></aside>",
    "<aside><p>$5</p><select><option>41[<option>42|]<option>43</select></aside>",
    "<div><h2>Team</h2><p>$9</p><ul><li>[1,000|500] pageviews<li>Backups</ul></div>",
    "<p>Delivery [today|tomorrow]</p>",
    "<div class=plan><p>$9/mo</p><p>[10,000|5,000] page views</p></div>",
    "<div class=c><h3>Tea</h3><p>€[4|6]</div><div class=c><h3>Cake</h3><p>€[6|4]</div>",
    "<div class=c>[<p>New</p>|]<p>Tea</p><p>Hot</p></div><div class=c>[|<p>New</p>]<p>Cake</p><p>Sweet</p></div>",
]
STATUS = [
    "<p>API: [Operational|Degraded] · checked [2|3] minutes ago</p>",
    "<header><a href=/status>[All systems operational|Partial outage]</a></header>",
    "<nav><a href=/>Home</a>[|<br><a href=/status>Major outage</a>]</nav>",
    "<footer><span>[Online|Offline]</span></footer>",
    "<p>API</p><p>[Up|Down]</p><p>Web</p><p>[Down|Up]</p>",
    "<dl><dt>API<dd>[Fine|Slow]<dt>Web<dd>[Slow|Fine]</dl>",
    "<div class=r><div>API</div><div>[Fine|Slow]</div></div><div class=r><div>Web</div><div>[Slow|Fine]</div></div>",
    "<h2>Open</h2><ul><li>Pool[<li>Sauna|]</ul><h2>Shut</h2><ul><li>Slide[|<li>Sauna]</ul>",
    "<table><tr><td>API<td><img src=[up|down].png alt=[Up|Down]></table>",
    "<div><b>Web</b><span title='[Operational|Major outage]'></span></div>",
    "<ul><li>API <script>token = '[a|b]'</script><img alt=[Up|Down]></ul>",
    "<p>API <img alt=[Up|Down]></p><p>Web <img alt=[Down|Up]></p>",
    "<p>Response time: [120|950] ms</p>",
    "<p>Wait: [30 min|1 hour 30 min]</p>",
    "<p>Maintenance starts at [09:07|10:07]</p>",
]
LOOKALIKES = [
    "<p>We refund what was bought less than [30|14] days ago, if you kept the receipt.</p>",
    "<p>Last year <b>[5,000|6,000] visitors</b> came to the gala.</p>",
    "<p>Hospital visits: [120|140]</p>",
    "<p>Offer ends in [5|9] hours</p>",
    "<p>Doors open at [09:00|10:00]</p>",
    "<p>SHA-256: [9f86d081884c7d65|60303ae22b998861]</p>",
    "<div class=ads><p>Confirmed cases: [120|121]</p></div>",
    "<div class=downloads><p>[Yes|No]</p></div>",
    "<div class=navigation><p>We keep your data for [six|nine] months.</p></div>",
    "<section id=cookies><h2>Cookies</h2><p>Our cookies last [one year|for ever].</p></section>",
    "<section class=advertising><h2>Advertising</h2><p>We [never|may] sell your data to advertisers.</p></section>",
    "<ol><li>[Shower|Swim]<li>[Swim|Shower]</ol>",
    "<h2>Top 10</h2><ul><li>[Ann|Bob]<li>[Bob|Ann]</ul>",
    "<a href='/download.php?id=[4|5]&session=[a|b]'>Timetable</a>",
    "<a href='/plan.pdf?v=[2|3]'>Timetable</a>",
    "<a href='/get/[1.4|1.5]'>Download for Linux</a>",
    "<a href='https://dl.example.org/[1.4|1.5]/win64'>Windows</a>",
    "<a download href='/f/[8812|8813]'><b>Price list</b></a>",
    "<table><tr><td>Minutes<td><a href='/[may|june].pdf'><img src=pdf.png></a></table>",
    "<a href='/f/[11|12]'>Annual report (PDF, 2 MB)</a>",
    "<a href='/fw/router-[1.2|1.3].trx'>Firmware</a>",
    "<a href='/data/[2026|2027].xml'>Figures</a>",
    "<a href='/documents/[aa11|bb22]?download=true'>Annex</a>",
    "<div><a href=/latest>Version [2.4.0|2.4.1] is out</a></div>",
    "<ul><li>You arrived [14|10] days ago</ul>",
    "<ul><li>Vaccinated [6|9] months ago or more</ul>",
    "<p>申込は開催の[3|7]日前まで</p>",
    "<p>Last checked: [3 March|9 April] 2026</p>",
    "<p>Gates close <span class=clock>[18:00|17:00]</span></p>",
    "<p>Next free slot</p><p>[Tuesday 5|Wednesday 6] January 2027</p>",
    "<p>[45|46] comments received from objectors</p>",
    "<p>Default for views: [10|20]</p>",
    "<table><tr><td>Free<td>[100|50] comments</table>",
    "<p>The index is loaded in [30|90] ms on our test machine.</p>",
    "<pre>[make build\nmake install|make install\nmake build]</pre>",
]


@pytest.mark.parametrize("frame", [plain, within])
@pytest.mark.parametrize("template", SHOP + STATUS + LOOKALIKES)
def test_a_fact_is_told_each_time_that_it_changes_or_goes_back(frame, template):
    old, new = pair(frame, template)
    assert counts(old, new, old, new, old, module="auto") == [1, 1, 1, 1]


@pytest.mark.parametrize(
    "template", [each for each in SHOP + STATUS + LOOKALIKES if "id=cookies" not in each and "/latest" not in each]
)
def test_a_fact_outside_the_main_element_is_told_too(template):
    old, new = pair(around, template)
    assert counts(old, new, old, module="auto") == [1, 1]


@pytest.mark.parametrize("frame", [plain, within])
@pytest.mark.parametrize(
    "template",
    [
        "<section id=advertising><h2>Adverts</h2><p>[We show no adverts here.|Partners may profile you.]</p></section>",
        "<section id=advertising>[|<p>We share your location with partners.</p>]<p>We show adverts.</p></section>",
        "<section id=random-seeds><p>[Seeds come from the clock.|Every call asks the kernel.]</p></section>",
        "<div class=promo>[Free delivery on this item|Collection from the shop only]</div>",
    ],
)
def test_a_section_that_is_named_like_a_slot_is_content(frame, template):
    assert counts(*pair(frame, template)) == [1]


@pytest.mark.parametrize(
    "template",
    [
        "<section id=cookie-policy><p>Our cookies last [12|24] months.</p><button>Accept cookies</button></section>",
        "<ul class=documents><li><a href=/terms>Terms of hire</a>[|<li><a href=/fees>Fees for clubs</a>]</ul>",
    ],
)
def test_an_edit_within_the_content_is_no_banner_or_rotation(template):
    old, new = pair(within, template)
    assert counts(old, new, old) == [1, 1]


def test_links_under_a_title_that_stands_above_the_main_element_are_content():
    template = "<div><h1>Fair</h1><p><a href=/tickets>Tickets from [3|9] March</a></p></div>"
    assert counts(*pair(lambda html: f"{html}<main>{PROSE}</main>", template)) == [1]


@pytest.mark.parametrize(("name", "told"), [("letters", 1), ("sidebar", 0)])
def test_what_follows_a_text_with_no_marked_end_is_content_unless_named_otherwise(name, told):
    links = "[|<li><a href=/9>Trip to the museum in March</a>]<li><a href=/8>Changes to the lunch menu</a>"
    old, new = pair(lambda html: f"<div><h1>School</h1>{PROSE}</div><ul class={name}>{html}</ul>", links)
    assert counts(old, new, old) == [told] * 2


@pytest.mark.parametrize("seed", range(20))
def test_long_texts_are_aligned_piecewise_and_lose_no_difference(seed, monkeypatch):
    monkeypatch.setattr(sequences, "_MOST_CELLS", 16)
    chance = random.Random(seed)
    old, new = ([chance.randrange(4 + seed * 5) for _ in range(chance.randrange(30, 60))] for _ in range(2))
    rebuilt = list(old)
    for block in reversed(sequences.differences(old, new)):
        rebuilt[block.old.start : block.old.stop] = new[block.new.start : block.new.stop]
    assert rebuilt == new


def test_a_few_changes_far_apart_in_a_very_long_text_are_all_that_is_marked():
    pages = ["\n".join(word if n % 4000 == 1 else f"Lane {n}" for n in range(8003)) for word in ("warm", "cold")]
    (verdict,) = verdicts(*pages, content_type="text/plain")
    assert (marked(verdict, "del"), marked(verdict, "ins")) == (["warm"] * 3, ["cold"] * 3)


def test_an_icon_is_told_by_its_row_and_not_apart_from_it():
    rows = [f"<li>{name} <img alt={state}>" for name, state in (("API", "Up"), ("API", "Down"), ("Web", "Up"))]
    pages = rows[0], rows[1], rows[1] + rows[2]
    found = verdicts(*pages)
    assert [verdict.news[0].title for verdict in found] == ["API (Up) → (Down)", "Added: Web"]


def test_a_shuffled_list_gives_only_its_new_item():
    """The case "reordered-items"."""
    baker, driver, gardener, cook = "Baker, early shift", "Driver, weekends", "Gardener, part time", "Cook, evenings"
    lists = [baker, driver, gardener], [gardener, baker, driver], [driver, cook, gardener, baker]
    pages = ["<ul>" + "".join(f"<li>{job}</li>" for job in jobs) for jobs in lists]
    shuffled, grown = verdicts(*pages, module="auto", filters=[{"css": "li"}])
    assert (shuffled.news, len(grown.news), marked(grown, "ins"), marked(grown, "del")) == ([], 1, [cook], [])


@pytest.mark.parametrize("between", ["</p><p>", " · "])
def test_a_relative_time_beside_a_change_is_not_marked(between):
    """The case "relative-time-noise"."""
    states = (4, "59 minutes"), (4, "2 hours"), (5, "1 day")
    pages = [f"<h1>Pool notices</h1><p>Lanes open: {lanes}{between}Updated {age} ago</p>" for lanes, age in states]
    quiet, told = verdicts(*pages, module="auto")
    assert (quiet.news, len(told.news), marked(told, "del"), marked(told, "ins")) == ([], 1, ["4"], ["5"])


def test_a_flip_between_known_versions_is_ignored_only_on_request():
    """The case "flapping-versions"."""
    one, other = "<p>Parcels leave on Tuesday.", "<p>We post parcels every Tuesday."
    pages = one, other, one, other, "<p>Parcels now leave on Friday."
    found = verdicts(*pages, module={"diff": {"ignore_versions": 3}})
    assert [len(verdict.news) for verdict in found] == [1, 0, 0, 1]
    assert "last 3 versions" in found[1].ignored[0].reason
    assert "Friday" in found[3].news[0].html
    assert counts(*pages) == [1, 1, 1, 1]


@pytest.mark.parametrize(("length", "told"), [(1, [1, 1, 1]), (2, [1, 1, 0])])
def test_only_the_last_versions_are_known_and_noise_makes_none(length, told):
    pages = [f"<p>Lane {lane}<p>{n} views" for n, lane in enumerate("ABCA")]
    assert counts(*pages, module={"diff": {"ignore_versions": length}}) == told


def test_versions_of_a_file_are_known_by_their_hash():
    module = {"diff": {"ignore_versions": 1}}
    assert counts("\0a", "\0b", "\0a", "\0c", content_type="image/png", module=module) == [1, 0, 1]


@pytest.mark.parametrize(("only", "added", "removed"), [("additions", ["Quiz"], []), ("removals", [], ["Gala"])])
def test_only_one_side_is_told_on_request(only, added, removed):
    (verdict,) = verdicts("<p>Gala<p>Pool", "<p>Pool<p>Quiz", module={"diff": {"only": only}})
    assert (marked(verdict, "ins"), marked(verdict, "del")) == (added, removed)
    assert [each.reason for each in verdict.ignored] == [f"only {only} are wanted"]


@pytest.mark.parametrize("only", ["additions", "removals"])
def test_a_replaced_word_is_both_an_addition_and_a_removal(only):
    assert counts("<p>Tea €4", "<p>Tea €5", module={"diff": {"only": only}}) == [1]


@pytest.mark.parametrize("options", [{"only": "both"}, {"ignore_versions": -1}, {"ignore_versions": 101}])
def test_a_bad_option_is_refused_by_name(options):
    with pytest.raises(InputError, match=next(iter(options))):
        parse_watch({"url": URL, "module": {"diff": options}}, "ann")


@pytest.mark.parametrize(
    ("step", "template"),
    [
        ({"css": ".v"}, "<p class=v>[10|11] views</p>"),
        ({"css": ".v"}, "<p class=v>Updated [1|2] days ago</p>"),
        ({"keep_lines": "views"}, "<p>[10|11] views</p>"),
        ({"css": "footer"}, "<footer><a href=/a>[About|Jobs]</a></footer>"),
        ({"css": ".related"}, f"<div class=related>[{teaser('sauna')}|{teaser('slide')}]</div>"),
        ({"css": ".ads"}, "<div class=ads>Gold<p class=ad><a href='//ads.example/'>[Fly south|Buy gold]</a></div>"),
    ],
)
def test_what_a_filter_picks_out_is_content(step, template):
    assert counts(*pair(around, template), filters=[step]) == [1]


def test_noise_within_a_larger_selection_is_still_noise():
    assert counts(*pair(within, "<p>[10|11] views</p>"), filters=[{"css": "main"}]) == [0]


def test_what_was_ignored_in_a_sidebar_is_new_when_it_enters_the_content():
    link, last = "<p><a href=/gala>Summer gala</a></p>", "<p>See you soon</p><p>The team</p>"
    assert counts(within(last), f"{within(last)}<aside>{link}</aside>", within(link + last)) == [0, 1]


def test_a_date_cannot_change_unseen_by_way_of_a_relative_time():
    assert counts(*(plain(f"<p>Posted {when}") for when in ("3 May 2026", "2 hours ago", "5 January 2027"))) == [1, 0]


@pytest.mark.parametrize(
    ("strip", "told"),
    [("The official site of the town pool", [1, 1, 0, 0]), ("The pool is closed", [1, 1, 1, 1])],
)
def test_a_strip_that_keeps_coming_and_going_outside_the_content_is_learnt_unless_it_states_a_fact(strip, told):
    without, with_strip = around(""), around(f"<div>{strip}</div>")
    assert counts(without, with_strip, without, with_strip, without) == told


def test_a_line_that_keeps_coming_and_going_in_the_content_is_always_told():
    assert counts(*[within(""), within("<p>Bring a friend")] * 3) == [1] * 5


@pytest.mark.parametrize(
    ("old", "new", "told"),
    [
        ({"a": 1, "b": 2}, {"b": 2, "a": 1}, 0),
        ([{"id": 1, "n": 4}, {"id": 2, "n": 5}], [{"id": 2, "n": 5}, {"id": 1, "n": 4}], 0),
        ([{"id": 1, "n": 4}, {"id": 2, "n": 5}], [{"id": 1, "n": 5}, {"id": 2, "n": 4}], 1),
        ({"n": 1, "meta": {"requestId": "a1"}}, {"n": 1, "meta": {"requestId": "b2"}}, 0),
        ({"n": 1, "timestamp": "2027-01-05T08:07:01Z"}, {"n": 1, "timestamp": "2027-01-05T09:07:02Z"}, 0),
        ({"n": 1, "timestamp": "2027-01-04T08:00:00Z"}, {"n": 1, "timestamp": "2027-01-05T08:00:00Z"}, 1),
        ({"session_id": 4}, {"session_id": 5}, 1),
        ({"n": 1, "elapsed_ms": 12}, {"n": 1, "elapsed_ms": 19}, 0),
        ({"views": 10}, {"views": 11}, 1),
    ],
)
def test_json_is_data_apart_from_what_it_says_of_the_request(old, new, told):
    assert counts(json.dumps(old), json.dumps(new), content_type="application/json") == [told]


def test_plain_text_has_noise_too():
    pages = "Lanes: 4\nUpdated 5 minutes ago", "Lanes: 4\nUpdated 1 hour ago", "Lanes: 5\nUpdated 2 hours ago"
    assert counts(*pages, content_type="text/plain") == [0, 1]


@pytest.mark.parametrize("seed", range(30))
def test_one_changed_word_is_the_only_thing_marked_among_any_noise(seed):
    chosen = random.Random(seed).sample([each for kind in NOISE if kind != "place" for each in NOISE[kind]], 5)
    chosen.insert(seed % 5, "<p>The water is [warm|cold] today and the slide is open.</p>")
    (verdict,) = verdicts(*pair(within, "".join(f"<div>{each}</div><p>Part {n}</p>" for n, each in enumerate(chosen))))
    assert (marked(verdict, "del"), marked(verdict, "ins")) == (["warm"], ["cold"])


def test_more_differences_than_can_be_judged_are_told():
    pages = ["\n".join(f"Lane {n} · {views} views" for n in range(MAX_JUDGED_LINES // 2 + 1)) for views in (1, 2)]
    assert counts(*pages, content_type="text/plain") == [1]
