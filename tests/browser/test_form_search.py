"""A form login with no address, where scripts lead to the form or draw it."""

import pytest

from tests.browser.test_logins import kinds, titles
from tests.logins.test_form_search import LOANS, LOGIN, previewed
from tests.support.apps import JOBS, count_renders, serve_app
from tests.support.member_app import MemberApp
from tests.support.members import Members

pytestmark = pytest.mark.browser


def test_an_app_that_draws_its_form_in_place_is_signed_in_to(local, site):
    app, renders = MemberApp(site, "localStorage", "form"), count_renders(local)
    assert previewed(local).needs_login
    local.save(login=LOGIN)
    assert titles(local.check_now())[:3] == JOBS
    site.requests.clear()
    renders.clear()
    assert (local.check_now().news, site.paths, kinds(renders), len(app.attempts)) == ([], ["/api/jobs"], [], 1)


def test_a_script_may_lead_to_the_form(local, site):
    members = Members(site)
    members.page(LOANS.format(1), otherwise=lambda handler: handler.reply("<script>location = '/login'</script>"))
    assert previewed(local, LOGIN).review.verdict.watched[0] == "Loans due: 1"


def test_a_script_cannot_lead_the_password_to_another_origin(local, site, other_site):
    foreign = Members(other_site)
    serve_app(site, f"location = '{other_site.url}/login'")
    result = previewed(local, LOGIN)
    assert (other_site.url.split("/")[2] in result.error, result.needs_login, foreign.posts) == (True, True, 0)
