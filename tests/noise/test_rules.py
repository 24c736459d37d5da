"""A watch's rules ignore a part of the page or always tell it, wherever that part stands."""

import pytest

from feedscout import replay
from feedscout.document import parse_watch
from feedscout.errors import InputError
from feedscout.model.rules import LONGEST_CONDITION, MAX_RULES, Rule, is_like
from tests.support.listings import TITLES, URL, response
from tests.support.whole_pages import ARTICLE, change_log, entries, titles, whole_page


def rules_of(rules):
    return parse_watch({"url": URL, "rules": rules}, "default").rules


def page(part, *, is_last=False):
    return whole_page(f"<h1>Fares</h1>{ARTICLE + part if is_last else part + ARTICLE}")


def taught(action, before, after):
    """The rule that one click on this change makes."""
    log = change_log(before, after)
    (change,) = log.told if action == "ignore" else log.minor
    return [Rule(action, change.part).written]


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("footer", "write `ignore:` or `tell:`"),
        ({"ignore": "footer"}, "write `ignore:` or `tell:`"),
        ({"ignore": {"like": "a"}, "tell": {"like": "b"}}, "write `ignore:` or `tell:`"),
        ({"ignor": {"like": "a"}}, "ignore"),
        ({"tell": {"witin": "footer"}}, "within"),
        ({"tell": {}}, "names no part"),
        ({"ignore": {"like": " * *"}}, "names no part"),
        ({"ignore": {"like": None}}, "names no part"),
        ({"ignore": {"like": ["a"]}}, "as a text"),
        ({"ignore": {"under": True}}, "as a text"),
        ({"ignore": {"like": "a" * (LONGEST_CONDITION + 1)}}, "at most 200 characters"),
        ({"ignore": {"within": "div > p"}}, "tags, #ids and .classes"),
        ({"ignore": {"within": "nav, footer"}}, "tags, #ids and .classes"),
        ({"ignore": {"within": "p:nth-child(2)"}}, "tags, #ids and .classes"),
        ({1: {"like": "a"}}, "action"),
        ({"tell": {1: "a"}}, "condition"),
    ],
)
def test_a_bad_rule_is_refused_with_what_to_write(rule, message):
    with pytest.raises(InputError, match="rules") as refusal:
        rules_of([rule])
    assert message in str(refusal.value)


def test_a_watch_has_at_most_fifty_rules():
    rules = [{"ignore": {"like": f"Line {n}"}} for n in range(MAX_RULES + 1)]
    assert len(rules_of(rules[1:])) == MAX_RULES
    with pytest.raises(InputError, match="50"):
        rules_of(rules)


def test_one_rule_needs_no_list_and_is_stored_in_one_spelling():
    assert rules_of({"ignore": {"under": 2026, "like": " Tide:\n * ", "within": ""}}) == (
        {"ignore": {"under": "2026", "like": "Tide: *"}},
    )


@pytest.mark.parametrize(
    ("text", "pattern", "expected"),
    [
        ("High  TIDE: 4 m", "high tide: * m", True),
        ("High tide", "tide", False),
        ("High tide", "*tide*", True),
        ("aba", "ab*ba", False),
        ("one two", "*two*one*", False),
        ("a.c", "a?c", False),
    ],
)
def test_like_matches_a_whole_line_whatever_its_case_and_spaces(text, pattern, expected):
    assert is_like(text, pattern) is expected


@pytest.mark.parametrize(
    "within",
    [
        *("div", "#tip", ".tip", "div.tip", "div#tip", "main .tip p", "DIV.tip", "body .tip", '[role="note"]'),
        *(".css-1x9k2", "#box-83412", ".g", ".seventh", '[data-slot="tip"]'),
    ],
)
def test_within_takes_any_name_of_an_element_round_the_line(within):
    box = (
        '<section id="box-83412" data-slot="tip" class="a b c d e f g seventh">'
        '<div id="tip" class="tip css-1x9k2" role="note"><p>{}</p></div></section>'
    )
    before, after = page(box.format("Bring a coat")), page(box.format("Feed no gulls"))
    rules = [{"ignore": {"within": within}}]
    assert [*map(len, titles(before, after, after.replace("Pier", "Quay"), rules=rules))] == [0, 1]


def test_like_reads_a_long_line_to_its_end():
    before, after = (page(f"<p>{'The tide is in. ' * 40}{word} is the word of the day.</p>") for word in ("Aft", "Bow"))
    assert titles(before, after, rules=[{"ignore": {"like": "* is the word of the day."}}]) == [[]]


PARTS = {
    "a figure in a line": ("<p>Water temperature: {} degrees</p>", ["11", "12", "9.5"]),
    "a figure under a label": ("<dl><dt>Boats in port</dt><dd>{}</dd></dl>", ["11", "12", "9"]),
    "a named box": ('<div class="saying"><p>{}</p></div>', ["Calm seas ahead", "Mind your step", "Look to windward"]),
    "a section": ("<div><h2>Saying</h2><p>{}</p></div>", ["Calm seas ahead", "Mind your step", "Look to windward"]),
    "a row": ("<table><tr><th>Pier<th>Boats<tr><td>North<td>{}<tr><td>South<td>3</table>", ["11", "12", "9"]),
}


@pytest.mark.parametrize("name", PARTS)
def test_a_taught_rule_follows_its_part_when_that_moves_and_leaves_the_rest_alone(name):
    part, values = PARTS[name]
    one, two, three = map(part.format, values)
    rules = taught("ignore", page(one), page(two))
    moved = [page(f"<div><div>{each}</div></div>", is_last=True) for each in (two, three)]
    assert titles(page(one), page(two), rules=rules) == titles(*moved, rules=rules) == [[]]
    assert titles(page(one), page(two).replace("Pier two", "Pier six"), rules=rules)[0][0].startswith("Pier two → six")


def test_what_is_ignored_is_kept_as_minor_and_folded_even_with_high_sensitivity():
    pages = [page(f"<p>Wind: {wind} knots</p><p>Fare: €{fare}</p>") for wind, fare in ((5, 4), (9, 4), (9, 5))]
    watch = {"rules": [{"ignore": {"like": "Wind: *"}}], "sensitivity": "high"}
    quiet, (told,) = entries(*pages, **watch)
    (kept,) = change_log(*pages, **watch).minor
    assert (quiet, kept.text, "your rule" in kept.reason) == ([], "Wind: 5 knots → Wind: 9 knots", True)
    assert "1 minor change" in told.html


@pytest.mark.parametrize("watch", [{"filters": [{"css": "main"}]}, {"module": {"diff": {"strict": True}}}])
def test_a_rule_holds_in_a_selected_part_and_in_strict_mode(watch):
    pages = [page(f'<p class="wind">Wind: {wind} knots</p>') for wind in (5, 9)]
    assert titles(*pages, rules=[{"ignore": {"within": ".wind"}}], **watch) == [[]]


def test_a_line_that_turns_into_something_else_is_not_ignored():
    pages = page("<p>Wind: 5 knots</p>"), page("<p>Port closed</p>")
    assert [*map(len, titles(*pages, rules=[{"ignore": {"like": "Wind: *"}}]))] == [1]


def test_tell_makes_a_minor_change_news_wherever_its_part_goes():
    one, two = (whole_page(footer=f"Call us on 555 010{n}") for n in (1, 2))
    rules = taught("tell", one, two)
    moved = [whole_page(aside=f"<nav><p>Call us on 555 010{n}</p></nav>") for n in (2, 3)]
    assert [*map(len, titles(one, two, two.replace("About", "Team"), rules=rules))] == [1, 0]
    assert [*map(len, titles(*moved, rules=rules))] == [1]


def test_tell_wins_over_ignore_in_either_order():
    rules = [{"ignore": {"within": "footer"}}, {"tell": {"like": "Call us *"}}]
    pages = [whole_page(footer=f"Call us on 555 010{n}") for n in (1, 2)]
    assert [len(titles(*pages, rules=each)[0]) for each in (rules, rules[::-1])] == [1, 1]


SLOGANS, FIGURES = ["Loved by sailors", "A gift for anyone", "Built to last"], ["11", "12", "9"]


@pytest.mark.parametrize(
    ("markup", "values"),
    [
        ('<div class="buy"><p>{} kettles boiled today</p><p>{price}</p></div>', FIGURES),
        ('<div class="buy"><p class="slogan">{}</p><p>{price}</p></div>', SLOGANS),
        ('<div class="buy"><p>{}</p><div>{price}</div></div>', SLOGANS),
        ("<div><h2>Our kettle</h2><p>{}</p><div>{price}</div></div>", SLOGANS),
        ("<div><h2>Boiled today</h2><p>{}</p><div>{price}</div></div>", FIGURES),
        ("<p>{} kettles boiled today, {price}</p>", FIGURES),
        ("<p>{price} each, {} boiled today</p>", FIGURES),
        ("<p>{} kettles were boiled on board today, and you may have one for {price} at the bar</p>", FIGURES),
        ("<table><tr><th>Item<th>Boiled<th>Price<tr><td>Kettle<td>{}<td>{price}</table>", FIGURES),
    ],
)
@pytest.mark.parametrize("prices", [("€4", "€45"), ("9 kr", "19 kr"), ("In stock", "Sold out")])
def test_a_taught_rule_does_not_swallow_the_price_or_stock_beside_its_part(markup, values, prices):
    one, two = (page(markup.format(value, price=prices[0])) for value in values[:2])
    rules = taught("ignore", one, two)
    repriced = page(markup.format(values[1], price=prices[1]))
    assert [*map(len, titles(one, two, repriced, rules=rules))] == [0, 1], rules


def test_a_price_that_the_user_chose_to_ignore_is_ignored():
    pages = [page(f"<p>Diesel today: €1.{cents} a litre</p>") for cents in (61, 72)] + [
        page("<p>Diesel today: €2.05 a litre</p>")
    ]
    assert titles(*pages, rules=taught("ignore", *pages[:2])) == [[], []]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("<div><h2>2026</h2><p>Calm seas ahead</p></div>", "<div><h2>2026</h2><p>Mind your step</p></div>"),
        ("<p>Calm seas ahead</p>", ""),
        ("", f"<p>{'x' * 500}</p>"),
        ("", f"<p>{'1234 ' * 100}</p>"),
        ("<p>港は今日開いています</p>", "<p>港は今日閉まっています</p>"),
    ],
)
def test_any_change_gives_a_valid_rule_that_covers_it_and_not_the_whole_page(before, after):
    rest = "<div><h2>Piers</h2><p>The north pier is for boats.</p></div>"
    one, two = page(before + rest), page(after + rest)
    rules = taught("ignore", one, two)
    later = two.replace("north pier", "east pier")
    assert [*map(len, titles(one, two, later, later.replace("Pier two", "Pier six"), rules=rules))] == [0, 1, 1], rules


@pytest.mark.parametrize(
    ("markup", "values"),
    [
        ("<p>{}</p>", SLOGANS),
        ("<p>{}</p>", FIGURES),
        ("<p>* {} *</p>", ["*", "* *"]),
        ('<div class="buy"><p>{}</p><p>€49</p></div>', SLOGANS),
    ],
)
def test_no_rule_is_offered_for_a_line_that_only_its_position_tells_apart(markup, values):
    assert [each.part for each in change_log(*(page(markup.format(each)) for each in values[:2])).told] == [None]


def test_a_line_of_a_text_file_can_be_ignored():
    texts = [f"Wind {wind} knots\nFare {fare}" for wind, fare in ((5, 4), (9, 4), (9, 5))]
    watch = {"url": URL, "rules": [{"ignore": {"like": "Wind * knots"}}]}
    found = replay(watch, [response(text, "text/plain") for text in texts])
    assert [[each.title for each in news] for news in found] == [[], [], ["Fare 4 → 5"]]


def test_many_edits_in_one_sidebar_are_one_part_and_leave_room_for_the_footer():
    def version(word, footer):
        teasers = "".join(f"<li><a href='/{n}'>{title} {word}</a></li>" for n, title in enumerate(TITLES[:12]))
        return whole_page(aside=f"<aside><ul>{teasers}</ul></aside>", footer=f"Run by the {footer} board")

    log = change_log(version("today", "harbour"), version("tonight", "city"))
    assert [str(each.part) for each in log.minor] == ["everything in aside", "lines like “Run by the * board”"]


def test_a_rule_from_a_date_holds_in_another_month():
    dated = [page(f"<p>Photo taken on {day} 2026</p>") for day in ("3 May", "4 May", "31 May", "1 June")]
    assert titles(*dated[2:], rules=taught("ignore", *dated[:2])) == [[]]


def test_a_rule_from_a_menus_entry_does_not_depend_on_its_neighbour():
    def version(*names):
        return whole_page(aside=f"<aside><ul>{''.join(f'<li><a href=/{n}>{n}</a>' for n in names)}</ul></aside>")

    rules = taught("tell", version("Bins", "Jobs"), version("Bins", "Careers"))
    assert titles(version("Parks", "Careers"), version("Parks", "Work"), rules=rules) == [["Careers → Work"]]


@pytest.mark.parametrize("own_id", ['data-id="{}"', ""])
@pytest.mark.parametrize("name", ["featured", "hero"])
def test_a_rule_for_the_top_story_does_not_ignore_the_next_one(own_id, name):
    def front(*stories):
        story = '<article {0}><h2><a href="/{1}">News of the {1}</a></h2><p>{2}</p></article>'
        html = "".join(story.format(own_id.format(subject), subject, text) for subject, text in stories)
        return whole_page("<h1>News</h1>" + html.replace("<article", f'<article class="{name}"', 1))

    pool = ("pool", "Swimming lessons begin again in May.")
    before, after = (front(("bridge", text), pool) for text in ("Traffic flows freely.", "Expect long queues tonight."))
    watch = {"url": URL, "module": "diff", "rules": taught("ignore", before, after)}
    later = front(("school", "All classes are cancelled."), pool)
    assert "All classes are cancelled" in replay(watch, [response(after), response(later)])[1][0].html
