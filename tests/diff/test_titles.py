"""An entry's title tells the most important change, and names the row and column of a table's cell."""

import pytest

from tests.support.whole_pages import ARTICLE, titles, whole_page

HEAD = "<tr><th>Route<th>Adult<th>Child"


def title(before, after):
    ((found,),) = titles(*(whole_page(f"<h1>Fares</h1>{each}{ARTICLE}") for each in (before, after)))
    return found


@pytest.mark.parametrize(
    ("table", "name"),
    [
        (f"{HEAD}<tr><td>North<td>9<td>{{}}<tr><td>South<td>8<td>3", "North, Child"),
        (f"<thead>{HEAD}<tbody><tr><td>South<td>8<td>3<tr><th>North<td>{{}}<td>4", "North, Adult"),
        ("<thead><tr><td>Route<td>Adult<tbody><tr><td>North<td>{}", "North, Adult"),
        ("<tr><td>Route<td>Adult<tr><td>North<td>{}", "North, Adult"),
        ("<tr><td><th>Adult<th>Child<tr><th>North<td>9<td>{}", "North, Child"),
        (f"<caption>Summer</caption><colgroup><col></colgroup>{HEAD}<tr><td>North<td><td>{{}}", "North, Child"),
        ("<tr><th>No.<th>Route<th>Adult<tr><td>1<td>North<td>{}", "North, Adult"),
        ("<tr><th>Year<th>Adult<tr><td>2026<td>{}", "2026, Adult"),
        ("<tr><th>Route<th>2025<th>2026<tr><td>North<td>3<td>{}", "North, 2026"),
        ("<tr><th><th>Route<th>Adult<tr><td><img src=a.png><td>North<td>{}", "North, Adult"),
        (f"{HEAD}<tr><td><p>North<td><p>9<td><p>{{}}", "North, Child"),
        (f'{HEAD}<tr><td><a href="/north">North</a><td><b>9</b><td><span><b>{{}}</b></span>', "North, Child"),
        (f"{HEAD}<tr><td colspan=2>North<td>{{}}", "North, Child"),
        (f"<tr><th colspan=3>Summer fares{HEAD}<tr><td>North<td>9<td>{{}}", "North, Child"),
        (f"{HEAD}<tr><th colspan=3>Islands<tr><td>North<td>9<td>{{}}", "North, Child"),
        (
            "<tr><th rowspan=2>Route<th colspan=2>Single<th colspan=2>Return<tr><th>Adult<th>Child<th>Adult<th>Child"
            "<tr><td>North<td>9<td>3<td>{}<td>6",
            "North, Return Adult",
        ),
        (f"<tr><td><table>{HEAD}<tr><td>North<td>9<td>{{}}</table><td>Beside", "North, Child"),
        (f"{HEAD}<tr><td>North<br>by the cape<td>9<td>{{}}", "North by the cape, Child"),
    ],
)
def test_a_changed_cell_is_named_by_its_row_and_column(table, name):
    assert title(*(f"<table>{table.format(fare)}</table>" for fare in (4, 5))) == f"{name}: 4 → 5"


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("<td>9<td>", "<td>9<td>4", "North, Child: (empty) → 4"),
        ("<td>9<td>4", "<td><td>4", "North, Adult: 9 → (empty)"),
        ("<td>9<td>Full", "<td>9<td>Seats left", "North, Child: Full → Seats left"),
        ("<td>9<td>4", "<td>10<td>5", "North, Adult: 9 → 10"),
    ],
)
def test_the_title_has_the_whole_cell_before_and_after(before, after, expected):
    assert title(*(f"<table>{HEAD}<tr><td>North{cells}</table>" for cells in (before, after))) == expected


@pytest.mark.parametrize(
    "table",
    [
        "<tr><td>South<td>8<tr><td>North<td>{}",
        "<tr><th>Length<td>12 m<tr><th>Crew<td>{}",
        "<tr><th>Captain<td>On leave<tr><th>Crew<td>{}",
        f"{HEAD}<tr><td rowspan=2>North<td>9<td>3<tr><td>8<td>{{}}",
        f"{HEAD}<tr><td>North<td>9<td>3<td>{{}}",
        f"{HEAD}<tr><td>North | East<td>{{}}<td>",
    ],
    ids=["no headings", "headings at the side", "words at the side", "row span", "past the headings", "bar in a cell"],
)
def test_no_column_is_named_where_that_would_be_a_guess(table):
    found = title(*(f"<table>{table.format(fare)}</table>" for fare in (4, 5)))
    assert ("4 → 5" in found, ", " in found) == (True, False), found


def test_a_new_column_is_not_told_as_a_change_of_the_cell_that_it_pushed_aside():
    found = title(
        f"<table>{HEAD}<tr><td>North<td>€9<td>€4</table>",
        "<table><tr><th>Route<th>Dog<th>Adult<th>Child<tr><td>North<td>€1<td>€9<td>€4</table>",
    )
    assert "€9 → €1" not in found


RANKED = [
    ("<p>Times may vary on holidays.</p>", "<p>Times may vary, on holidays.</p>", "Added “,”"),
    (
        "<p>The crew will gladly help you aboard.</p>",
        "<p>The crew will happily help you aboard.</p>",
        "gladly → happily",
    ),
    ("<p>The crossing takes 40 minutes.</p>", "<p>The crossing takes 55 minutes.</p>", "40 → 55"),
    ("", "<p>From Monday all bicycles must be booked a day ahead.</p>", "Added: From Monday"),
    ("<p>A day ticket costs €9.</p>", "<p>A day ticket costs €11.</p>", "€9 → €11"),
]


@pytest.mark.parametrize("highest", range(1, len(RANKED)))
@pytest.mark.parametrize("step", [1, -1])
def test_the_title_tells_the_most_important_change_wherever_it_stands(highest, step):
    changes = RANKED[: highest + 1][::step]
    found = title(*("".join(f"{each[side]}<h2>Part {n}</h2>" for n, each in enumerate(changes)) for side in (0, 1)))
    assert (RANKED[highest][2] in found, f"(and {highest} more change" in found) == (True, True), found


def test_a_change_of_stock_comes_before_a_new_sentence():
    found = title("<h2>Pass</h2><p>In stock</p>", f"{RANKED[3][1]}<h2>Pass</h2><p>Sold out</p>")
    assert found == "In stock → Sold out (and 1 more change)"


def test_a_date_beside_a_price_does_not_rank_as_a_price():
    page = "<p>From {} May 2026 a pass costs €90</p><h2>Singles</h2><p>A single costs €{}</p>".format
    assert "€4 → €5" in title(page(3, 4), page(9, 5))


@pytest.mark.parametrize(
    ("table", "name"),
    [
        ("<table><tr><td><td>2025<td>2026<tr><td>North<td>9<td>8<tr><td>South<td>7<td>{}</table>", "South, 2026"),
        (
            "<table><tr><th>Area<th>Pier<th>Fee<tr><td rowspan=2>North<td>Old<td>9<tr><td>New<td>{}</table>",
            "New, Fee",
        ),
        (
            "<div role=table><div role=row><div role=columnheader>Pier</div><div role=columnheader>Fee</div></div>"
            "<div role=row><div role=cell>Old</div><div role=cell>{}</div></div></div>",
            "Old, Fee",
        ),
    ],
    ids=["years", "row span", "roles"],
)
def test_the_column_is_named_in_tables_of_other_builds(table, name):
    assert title(table.format(4), table.format(5)) == f"{name}: 4 → 5"
