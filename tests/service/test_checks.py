"""Checking watches now."""

from feedscout.service.access import Access
from feedscout.service.member import Member


def test_a_users_check_of_an_unchanged_page_reads_the_document_and_the_state_once(local, site, monkeypatch):
    site.page("<p>Fare 2")
    local.save()
    local.check_now()
    member, table, read = Member(local, Access(local.backend).user("default")), type(local.backend.table), []
    get = table.get  # SQLite's `get_many` calls it too
    monkeypatch.setattr(table, "get", lambda self, key: read.append(key) or get(self, key))
    local.wait(seconds=1)
    (checked,) = member.check(["w"])
    assert (checked.error, checked.news) == (None, [])
    assert [key.sk for key in read if key.sk.endswith("#w")] == ["watch#w", "state#w"]
