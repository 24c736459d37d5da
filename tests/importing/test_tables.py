"""Spreadsheets with titles, cells of several lines, and the words of other languages."""

import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from feedscout.errors import InputError
from tests.importing.test_formats import documents, read

A, B = "https://example.org/a", "https://example.org/b"
BOTH = [{"url": A, "title": "Shop"}, {"url": B, "title": "Jobs"}]


@pytest.mark.parametrize("name", ["a.csv", "pasted"])
@pytest.mark.parametrize(
    "remark",
    [
        "Moved from\nhttps://example.net/old",
        "see here, url: https://example.net/old",
        "first\nurl: https://example.net/old\nenabled: no",
        "{a: b, url: c}",
        'He said ""look""\r\nhttps://example.net/old',
    ],
)
def test_a_cell_may_hold_addresses_and_words_that_look_like_yaml(remark, name):
    reading = read(f'url,title,remark\n{A},Shop,"{remark}"\n{B},Jobs,\n', name)
    assert (reading.kind, [job.document for job in reading.jobs]) == ("CSV", BOTH)
    assert reading.jobs[0].notes == []


def test_a_table_with_no_header_is_not_taken_for_yaml():
    assert documents(f'{A},"see, url: there"\n{B},"{{a, url: b}}"\n', "a.csv") == [{"url": A}, {"url": B}]


@pytest.mark.parametrize("text", [f"# name, url\nname: Shop, {B}\nurl: {A}\n", f"- {{title: Shop, url: '{A}'}}\n"])
def test_yaml_with_commas_is_not_taken_for_a_table(text):
    assert [document["url"] for document in documents(text)] == [A]


def test_each_address_in_the_address_cell_is_watched():
    found = documents(f'url;title\n"The shop\n{A}";Shop\n"{B}\n{B}2";Jobs\n')
    assert found == [*BOTH, {"url": f"{B}2", "title": "Jobs"}]


def test_stray_quotes_lose_no_row_unnoticed():
    with pytest.raises(InputError, match=r'line 2: .* a stray "'):
        read(f'url,title\n{A},"Shop\n{B},Jobs\n{B}2,"News"\n')
    (job,) = read(f'url,title\n{A},"Shop\n{B},Jobs"\n').jobs
    assert "looks like another row" in job.notes[0]


@pytest.mark.parametrize("title", ["Website;;", "Website", "Links;;\n;;", "Page;May 2026;", "example.org;;", "Name;;"])
@pytest.mark.parametrize("header", ["URL;Name;", "Adresse;Titel;", "Where to look;Title;", "Ссылка;Название;"])
def test_a_title_row_is_not_the_header(title, header):
    assert documents(f"{title}\n{header}\n{A};Shop;\n{B};Jobs;\n") == BOTH


@pytest.mark.parametrize("title", ["Website;;", "Website"])
@pytest.mark.parametrize("rows", [f"Shop;{A};x\nJobs;{B};y\n", f"{A};Shop;x\n{B};Jobs;y\n"])
def test_a_title_above_rows_with_no_header_is_none_either(title, rows):
    reading = read(f"{title}\n{rows}", "a.csv")
    assert [job.document for job in reading.jobs] == [{"url": A}, {"url": B}]
    assert "only the addresses were read" in reading.notes[0]


def test_the_address_column_is_the_one_that_holds_addresses():
    assert documents(f"Name,Address,Website\nShop,1 High Street,{A}\nJobs,,{B}\n") == BOTH


@pytest.mark.parametrize(
    ("column", "runs", "rests"),
    [
        ("Active", "ja", "nein"),
        ("Aktiv?", "WAHR", "FALSCH"),
        ("Active (yes/no)", "Y", "N"),
        ("Actif", "Oui", "Non"),
        ("Activo", "Sí", "No"),
        ("Aktív", "igen", "nem"),
        ("Активен", "Да", "Нет"),
        ("有効", "はい", "いいえ"),
        ("Enabled", "1,00", "0,00"),
        ("Active", "x", ""),
        ("Active", "✔️", "❌"),
        ("Active", "active", "inactive"),
        ("Paused", "nein", "ja"),
        ("Disabled", "", "x"),
        ("Inactive", "FALSE", "TRUE"),
        ("Deaktiviert", "0", "1"),
        ("En pause", "non", "oui"),
        ("Status", "Aktiv", "Pausiert"),
    ],
)
def test_a_row_that_is_switched_off_is_paused(column, runs, rests):
    assert documents(f"url;{column}\n{A};{runs}\n{B};{rests}\n") == [{"url": A}, {"url": B, "paused": True}]


@pytest.mark.parametrize(
    "text", [f"url,Active\n{A},later\n", f"url,Paused\n{A},later\n", f"url: {A}\nenabled: later\n"]
)
def test_an_unknown_word_pauses_the_watch_and_is_named(text):
    (job,) = read(text).jobs
    assert job.document["paused"]
    assert "'later' under" in job.notes[0]


def test_columns_that_switch_nothing_are_named():
    reading = read(f"url,Status,Wanted\n{A},200,yes\n{B},404,no\n")
    assert [job.document for job in reading.jobs] == [{"url": A}, {"url": B}]
    assert reading.notes[0] == "these columns were not read: Status, Wanted"
    assert "under 'Wanted' paused nothing" in reading.notes[1]


@pytest.mark.parametrize(
    ("column", "typed", "trigger"),
    [
        ("Intervall", "täglich", "every 1d"),
        ("Intervall", "alle 6 Stunden", "every 6h"),
        ("Intervall (Minuten)", "90", "every 90m"),
        ("Fréquence en heures", "1,5", "every 90m"),
        ("Intervalo", "2 días", "every 2d"),
    ],
)
def test_an_interval_may_be_in_another_language(column, typed, trigger):
    assert documents(f"url;{column}\n{A};{typed}\n") == [{"url": A, "triggers": [trigger]}]


PIECES = [",", ";", "\t", "|", '"', "\n", "\r\n", " ", "url: ", "url", "https://example.net/", "- ", "{", "é", "#"]


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=8).map("".join), min_size=1, max_size=4), st.data())
def test_whatever_a_remark_holds_each_row_is_one_job(remarks, data):
    urls, text = [f"{A}{number}" for number in range(len(remarks))], io.StringIO()
    rows = [("url", "remark"), *zip(urls, remarks, strict=True)]
    step = data.draw(st.sampled_from([1, -1]))
    csv.writer(text, delimiter=data.draw(st.sampled_from(",;\t"))).writerows(row[::step] for row in rows)
    assert documents(text.getvalue()) == [{"url": url} for url in urls]
