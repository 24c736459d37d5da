"""Backups of changedetection.io, in both layouts."""

import io
import json
import struct
import zipfile
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from feedscout import URLData, replay
from feedscout.errors import InputError
from feedscout.importing import changedetection_backup
from feedscout.importing.changedetection import cron_for
from feedscout.importing.formats import read_jobs
from feedscout.model.triggers import Timetable

URL = "https://example.org/shop"
WATCH = {
    "url": URL,
    "title": None,
    "page_title": "Shop",
    "tags": ["t1"],
    "paused": True,
    "method": "POST",
    "body": "q=tea",
    "headers": {"Accept-Language": "hu", "Host": "x"},
    "time_between_check_use_default": False,
    "time_between_check": {"weeks": None, "hours": 1, "minutes": 30},
    "include_filters": ["#main", "//div[@class='extra']"],
    "ignore_text": ["Visitors (today)", "/^id \\d+/"],
    "sort_text_alphabetically": True,
    "filter_text_removed": False,
}
TAG = {"title": "Food", "subtractive_selectors": [".ad"], "trigger_text": ["in stock"]}
SETTINGS = {
    "headers": {"DNT": "1"},
    "requests": {"time_between_check": {"days": 2}},
    "application": {"global_subtractive_selectors": ["//footer"], "global_ignore_text": ["Updated"]},
}
DOCUMENT = {
    "url": URL,
    "title": "Shop",
    "tags": ["Food"],
    "paused": True,
    "method": "POST",
    "body": "q=tea",
    "headers": {"Accept-Language": "hu", "DNT": "1"},
    "triggers": ["every 90m"],
    "filters": [
        {"remove": ".ad, footer"},
        {"css": "#main, div[class='extra']"},
        {"drop_lines": [r"(?i)Visitors \(today\)", r"(?i)^id \d+", "(?i)Updated"]},
        "sort",
        {"if_contains": "in stock"},
    ],
    "module": {"diff": {"only": "additions"}},
}
NEW = {"changedetection.json": {"settings": SETTINGS}, "w1/watch.json": WATCH, "t1/tag.json": TAG}
OLD = {
    "watching": {"w1": WATCH},
    "settings": SETTINGS | {"application": SETTINGS["application"] | {"tags": {"t1": TAG}}},
}


def archive(files, method=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", method) as target:
        for name, content in files.items():
            target.writestr(name, content if isinstance(content, bytes) else json.dumps(content))
    return packed.getvalue()


def job_of(watch, shared=None, files=None):
    members = {"changedetection.json": {"settings": shared or {}}, "w/watch.json": {"url": URL} | watch}
    (job,) = read_jobs("b.zip", archive(members | (files or {}))).jobs
    return job


@pytest.mark.parametrize(
    "data",
    [
        pytest.param(archive(NEW), id="a file for each watch"),
        pytest.param(archive({"url-watches.json": OLD}), id="one file"),
        pytest.param(json.dumps(OLD).encode("utf-16"), id="that file alone"),
        pytest.param(archive({f"backup/{name}": content for name, content in NEW.items()}), id="packed again"),
        pytest.param(archive(NEW | {"url-watches.json": {"watching": {"w1": {}, "gone": WATCH}}}), id="both"),
    ],
)
def test_each_layout_gives_the_watch_with_its_tags_rules_and_the_global_ones(data):
    (job,) = read_jobs("upload", data).jobs
    assert (job.key, job.document) == ("w1", DOCUMENT)
    assert job.notes == ["a header was left out: feedscout sets Host itself"]


def test_the_oldest_keys_are_read():
    job = job_of({"css_filter": "h1", "minutes_between_check": 120, "tag": "a, b"})
    assert [job.document[key] for key in ("filters", "triggers", "tags")] == [[{"css": "h1"}], ["every 2h"], ["a", "b"]]


def test_a_tag_applies_to_watches_by_address_and_a_header_file_overrides():
    tag = {"title": "Org", "url_match_pattern": "*.ORG/*"}
    job = job_of({"headers": {"X-A": "1"}}, files={"t/tag.json": tag, "w/headers.txt": b"# mine\r\nx-a: 2:3\r\n"})
    assert (job.document["tags"], job.document["headers"]) == (["Org"], {"x-a": "2:3"})


@pytest.mark.parametrize(
    ("rules", "pages", "told"),
    [
        ({"trigger_text": ["/\\d left/", "In Stock"]}, ["Gone", "Gone now", "in stock", "3 LEFT"], [0, 1, 1]),
        ({"text_should_not_be_present": ["sold out"]}, ["Sold out", "Sold out today", "Buy"], [0, 1]),
        ({"extract_text": ["Price", "/price: \\d+/"]}, ["Price: 4 red", "Price: 4 blue", "Price: 5 blue"], [0, 1]),
        ({"extract_lines_containing": ["tea"]}, ["Tea 4<p>Bun 1", "Tea 4<p>Bun 2", "Tea 5<p>Bun 2"], [0, 1]),
        (
            {"conditions": [{"field": "extracted_number", "operator": "<=", "value": "10"}]},
            ["€12", "€11", "€10"],
            [0, 1],
        ),
        ({"include_filters": ["json:a"]}, ['{"a": 1, "b": 1}', '{"a": 1, "b": 2}', '{"a": 2, "b": 2}'], [0, 1]),
        ({"include_filters": ["json:$.a", "jq:.b"]}, ['{"a": 1, "b": 1}', '{"a": 1, "b": 2}'], [1]),
        # Each of these would be silent for good, were the rest carried over without the part that is lost.
        ({"trigger_text": ["never", "/Tea.*Bun/s"]}, ["Tea<p>Bun 1", "Tea<p>Bun 2"], [1]),
        ({"trigger_text": ['"open": true']}, ['{"open": false}', '{"open": true}'], [1]),
        ({"include_filters": ["b", "//i[last()]"]}, ["<b>x</b> <i>red</i>", "<b>x</b> <i>blue</i>"], [1]),
        (
            {"include_filters": ["//p[matches(., 'a')]"], "text_should_not_be_present": ["sold out"]},
            ["Tea 4<p>Bun sold out", "Tea 5<p>Bun sold out"],
            [1],
        ),
    ],
)
def test_the_imported_rules_report_the_right_changes(rules, pages, told):
    start = datetime(2027, 1, 1, tzinfo=UTC)
    bodies = [page if page.startswith("{") else f"<p>{page}" for page in pages]
    versions = [
        URLData(url=URL, body=body.encode(), headers={"content-type": "text/html"}, fetched_at=start + timedelta(n))
        for n, body in enumerate(bodies)
    ]
    assert [len(news) for news in replay(job_of(rules).document, versions)[1:]] == told


def test_a_restock_watch_follows_a_value():
    rules = {"price_change_min": 20.5, "price_change_max": None, "price_change_threshold_percent": 5}
    job = job_of({"processor": "restock_diff"}, files={"w/restock_diff.json": {"restock_diff": rules}})
    assert job.document["module"] == {"value": {"below": "20.5", "min_change": "5%"}}
    tag = {"title": "T", "overrides_watch": True, "restock_settings": {"follow_price_changes": False}}
    job = job_of({"processor": "restock_diff", "tags": ["t"]}, files={"t/tag.json": tag})
    assert job.document["module"] == {"value": {"kind": "stock"}}


def window(days, start, hours):
    day = {"enabled": True, "start_time": start, "duration": {"hours": str(hours), "minutes": "00"}}
    return {"enabled": True, "timezone": "Europe/Budapest"} | dict.fromkeys(days.split(), day)


@pytest.mark.parametrize(
    ("minutes", "limit", "triggers"),
    [
        (15, window("monday tuesday wednesday", "09:00", 8), ["*/15 9-16 * * MON-WED"]),
        (180, window("sunday", "22:30", 7), ["30 1,4 * * MON", "30 22 * * SUN"]),
        (45, window("friday", "08:30", 2), ["30 8 * * FRI", "0,30 9 * * FRI", "0 10 * * FRI"]),
        (60, window("monday tuesday wednesday thursday friday saturday sunday", "00:00", 24), ["every 1h"]),
        (60, window("monday", "nine", 8), ["every 1h"]),
    ],
)
def test_a_time_window_becomes_cron(minutes, limit, triggers):
    shared = {"requests": {"time_between_check": {"minutes": minutes}, "time_schedule_limit": limit}}
    document = job_of({"time_between_check_use_default": True, "time_between_check": {"days": 9}}, shared).document
    assert document["triggers"] == triggers
    assert document.get("timezone") == (None if "every" in triggers[0] else "Europe/Budapest")


@settings(max_examples=30, derandomize=True, deadline=None, database=None)
@given(st.integers(10, 600), st.integers(0, 10_079), st.integers(1, 1440))
def test_cron_fires_only_in_the_window_and_never_less_often(interval, start, length):
    monday = datetime(2027, 1, 4, tzinfo=UTC)
    timetable = Timetable(triggers=tuple(cron_for(interval, [range(start, start + length)])), timezone="UTC", seed="0")
    times = [start - 1]
    while times[-1] < start + length:
        times.append((timetable.next_after(monday + timedelta(minutes=times[-1])) - monday) // timedelta(minutes=1))
    assert (times[1], times[-1]) == (start, start + 10_080)
    assert all(b - a <= interval for a, b in zip(times[1:-1], [*times[2:-1], start + length], strict=True))


def test_what_is_left_out_is_named_and_its_secrets_are_not():
    job = job_of(
        {
            "fetch_backend": "html_webdriver",
            "browser_steps": [{"operation": "Enter text in field", "optional_value": "hunter2"}],
            "notification_urls": ["tgram://hunter2"],
            "notification_body": "hunter2",
            "headers": {"X-Day": "{{ hunter2 }}", "X-Key": {"secret": "bank"}},
        }
    )
    for cause in ("browser step 1 was left out", "title and body", "Jinja", "not text"):
        assert cause in " ".join(job.notes)
    assert "headers" not in job.document
    assert "hunter2" not in str(job.notes)


@pytest.mark.parametrize(
    ("watch", "cause"),
    [
        ({"ignore_text": ["/" + "[^" * 5000 + "/"]}, "over 1,000 characters"),
        ({"ignore_text": ["x"] * 301}, "over 300 rules"),
        ({"time_between_check": {"hours": "n/a"}}, "not all numbers, so it is checked every 3h"),
        ({"time_between_check": {"seconds": 20}}, "checked every 1m"),
    ],
)
def test_a_setting_over_a_limit_is_left_out_with_a_note(watch, cause):
    job = job_of(watch)
    assert cause in job.notes[0]
    assert "filters" not in job.document


def test_one_bad_watch_is_refused_and_the_others_are_read():
    files = {"a/watch.json": b"{", "b/watch.json": {"url": URL + "/{% now 'utc' %}"}, "c/watch.json": {"url": URL}}
    broken, template, good = read_jobs("b.zip", archive(files)).jobs
    assert "cannot be read" in broken.refusal
    assert "Jinja" in template.refusal
    assert good.refusal is None


@pytest.mark.parametrize("odd", [None, 7, "x", ["x", None, {}], {"x": []}, True, "1e999"])
def test_a_value_of_any_type_gives_a_job(odd):
    keys = [*WATCH, "conditions", "browser_steps", "time_schedule_limit", "extract_text", "restock_diff", "processor"]
    watches = {key: WATCH | {key: odd} for key in keys}
    data = json.dumps({"watching": watches, "settings": dict.fromkeys(SETTINGS, odd)}).encode()
    assert len(read_jobs("url-watches.json", data).jobs) == len(watches)


def test_snapshots_do_not_count_toward_the_limit(monkeypatch):
    monkeypatch.setattr(changedetection_backup, "MAX_UNPACKED_BYTES", 5000)
    assert read_jobs("b.zip", archive(NEW | {"w1/1.txt": bytes(10**6), "../../x.txt": b""})).jobs[0].refusal is None
    with pytest.raises(InputError, match="unpack to over 5,000 bytes"):
        read_jobs("b.zip", archive(NEW | {"w2/watch.json": b" " * 5000}))


def understated():
    data = bytearray(archive({"w/watch.json": b" " * 10**6}))
    struct.pack_into("<I", data, data.index(b"PK\x01\x02") + 24, 10)
    return bytes(data)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        pytest.param(archive(NEW)[:-30], "damaged or cut short", id="cut"),
        pytest.param(understated(), "damaged", id="a size that is not true"),
        pytest.param(archive(NEW, zipfile.ZIP_BZIP2), "unusual method", id="bzip2"),
        pytest.param(archive({"photo.jpg": b""}), "no changedetection.io backup", id="another archive"),
        pytest.param(archive({"[Content_Types].xml": b""}), "save it as CSV", id="xlsx"),
        pytest.param(archive(NEW) + b"PK\x01\x02" * 200_000, "at most 200,000 members", id="members"),
        pytest.param(json.dumps({"settings": SETTINGS}).encode(), "holds no watches", id="settings alone"),
    ],
)
def test_an_archive_that_cannot_be_read_is_refused_with_the_cause(data, cause):
    with pytest.raises(InputError, match=cause):
        read_jobs("b.zip", data)
