"""A form login on software that we did not write."""

import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.members import PASSWORD
from tests.support.reading import changes_in


@pytest.fixture
def admin(tmp_path):
    command = [sys.executable, Path(__file__).parents[1] / "support/django_site.py", tmp_path, PASSWORD]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield f"http://127.0.0.1:{int(server.stdout.readline())}/admin"
        finally:
            server.kill()


def test_django_admin_with_only_address_name_and_password(cli, admin, tmp_path):
    def run(statement):
        with closing(sqlite3.connect(tmp_path / "django.db")) as database, database:
            database.execute(statement)

    def sign_ins():
        return len((tmp_path / "posts").read_text())

    flags = (f"{admin}/auth/group/", "--login-url", f"{admin}/login/", "--username", "demo", "--password")
    cli("add", *flags, PASSWORD, "--id", "groups")
    assert "no change" in cli("check")
    run("INSERT INTO auth_group (name) VALUES ('Harbour pilots')")
    cli("check")
    assert sign_ins() == 1

    run("DELETE FROM django_session")
    assert "no change" in cli("check")
    run("UPDATE auth_group SET name = 'Lock keepers'")
    cli("check")
    assert sign_ins() == 2
    feed = cli("feed", "groups")
    second, first = changes_in(feed.encode())
    assert ("Harbour pilots" in first.summary, "Lock keepers" in second.summary) == (True, True)
    assert "Log in" not in feed

    assert "refused the user name and password" in cli("add", *flags, "wrong", "--id", "wrong", status=1)
