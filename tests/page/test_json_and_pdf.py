"""JSON is read by its structure, and a PDF as its text."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from feedscout.errors import CheckError
from feedscout.modules.file import File
from feedscout.page import content_types, json_data
from feedscout.page.content_types import Opaque, read
from tests.filters.test_filters import lines, page
from tests.support.pdfs import pdf

JSON, PDF = "application/json", "application/pdf"


def rows(body, content_type=JSON):
    return lines(body if isinstance(body, str | bytes) else json.dumps(body), content_type=content_type)


def test_each_value_has_its_path():
    data = {"fare": {"adult": 4, "notes": []}, "a.b": None, "open": True, "at": [47.5, 19], "name": "Fähre"}
    expected = ['"a.b": null', "at[0]: 47.5", "at[1]: 19", "fare.adult: 4", "fare.notes: []", 'name: "Fähre"']
    assert rows(data) == [*expected, "open: true"]


def test_key_order_spacing_and_spelling_are_no_change():
    assert rows('{"b":4.50,"a":"\\u00e9\\/","c":1e2}') == rows('{\n "a": "é/",\n "c": 100,\n "b": 4.5\n}')


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("9007199254740992", "9007199254740993"),
        ("0.1", "0.10000000000000000000000000000000001"),
        ("1e400", "2e400"),
        ("1e999999999", "1e999999998"),
        ("1" * 5000, "1" * 4999 + "2"),
        ("4", '"4"'),
        ("1", "true"),
        ("[]", "{}"),
        ('{"a":{"b":1}}', '{"a.b":1}'),
    ],
    ids=lambda text: text[:20],
)
def test_values_that_differ_read_differently(one, other):
    assert rows(f'{{"n":{one}}}') != rows(f'{{"n":{other}}}')


def test_a_new_first_item_leaves_the_other_paths_alone():
    boats = [{"id": 7, "seats": 40}, {"id": 9, "seats": 12}]
    assert rows([{"id": 3, "seats": 8}, *boats]) == ["[id=3].id: 3", "[id=3].seats: 8", *rows(boats)]
    versions = [f"v{n}" for n in range(9)]
    assert rows(["new", *versions]) == ['[]: "new"', *rows(versions)]


@pytest.mark.parametrize("items", [[3, 1], ["open", "shut"], [{"id": 1, "n": 2}, {"id": 1, "n": 3}]])
def test_items_with_no_name_of_their_own_are_known_by_their_place(items):
    assert sorted(rows(items)) != sorted(rows(items[::-1]))


@pytest.mark.parametrize("content_type", ["text/plain", "text/html", None, "application/vnd.api+json"])
def test_json_is_known_under_other_types(content_type):
    assert rows('\ufeff {"a": "<b>"}', content_type) == ['a: "<b>"']


def test_a_meta_tag_in_a_string_does_not_set_the_charset():
    assert rows('{"a": "<meta charset=koi8-r>é"}') == ['a: "<meta charset=koi8-r>é"']


def test_what_is_not_quite_json_is_read_as_text():
    assert rows('{"a":1}\n{"a":2}') == ['{"a":1}', '{"a":2}']
    assert rows("[draft] <b>Fares</b>", "text/html") == ["[draft] Fares"]


@pytest.mark.parametrize("depth", [json_data.MAX_DEPTH + 1, 100_000])
def test_json_that_nests_too_deep_fails_the_check(depth):
    with pytest.raises(CheckError, match="over 100 deep"):
        rows("[" * depth + "1" + "]" * depth)


@pytest.mark.parametrize(
    ("data", "limit"), [([0] * 100_001, "100,000 values"), ({"k" * 100_000: [0] * 1000}, "20,000,000 characters")]
)
def test_json_that_is_too_large_fails_the_check(data, limit):
    with pytest.raises(CheckError, match=limit):
        rows(data)


@pytest.mark.parametrize("content_type", [PDF, "application/octet-stream", "text/html"])
def test_a_pdf_is_read_as_the_text_of_its_pages(content_type):
    assert rows(pdf("Sailings\nNorth 07:10", "South 09:40"), content_type) == ["Sailings", "North 07:10", "South 09:40"]


def test_a_pdf_that_is_made_again_reads_the_same():
    assert read(page(pdf("Fare 4"), PDF)) == read(page(pdf("Fare 4", producer="Other"), PDF))


@pytest.mark.parametrize(
    "body",
    [pdf(b"scan"), pdf(("Scanned with an app", b"scan")), pdf(""), pdf("Fare 4", locked=True), b"%PDF-1.7 cut"],
    ids=["scanned", "stamped", "blank", "locked", "damaged"],
)
def test_a_pdf_with_no_text_to_read_falls_to_its_hash(body):
    assert isinstance(read(page(body, PDF)), Opaque)


def test_a_pdf_with_too_many_pages_falls_to_its_hash(monkeypatch):
    monkeypatch.setattr(content_types, "MAX_PDF_PAGES", 2)
    assert rows(pdf("a", "b"), PDF) == ["a", "b"]
    assert isinstance(read(page(pdf("a", "b", "c"), PDF)), Opaque)


def test_a_scanned_page_among_pages_of_text_still_counts():
    one, other = rows(pdf("Cover", b"scan"), PDF), rows(pdf("Cover", b"scam"), PDF)
    assert one[0] == other[0] == "Cover"
    assert one != other


def test_pdfs_can_be_read_in_several_threads():
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda n: rows(pdf(f"Fare {n}"), PDF), range(4))) == [[f"Fare {n}"] for n in range(4)]


def test_the_file_module_takes_a_pdf_by_its_bytes():
    assert File().read(page(pdf("Fare 4"), PDF)).size == len(pdf("Fare 4"))
