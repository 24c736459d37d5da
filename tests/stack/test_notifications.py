"""Channels on the deployed stack, with each function under its own role."""

import base64
import email
import email.policy
import json
import re
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import boto3
import pytest

from tests.support.emulator import NAME, SENDER, eventually
from tests.support.publisher import Publisher
from tests.support.reading import parsed
from tests.support.receivers import text_of
from tests.support.whole_pages import whole_page

pytestmark = pytest.mark.stack

NEVER = ("--trigger", "0 8 29 2 *")
READER = "ann@reader.example"


@pytest.fixture
def run(stack, cli, request):
    """Runs commands on the stack, as a user whom the test has to itself."""
    user = request.node.name[:40]
    cli("--stack", NAME, "user", "add", user)
    yield lambda *arguments, **options: cli("--stack", NAME, "--user", user, *arguments, **options)
    cli("--stack", NAME, "user", "remove", user, "--with-watches")


@pytest.fixture
def mails(stack, other_site):
    """Gives the mails that the emulated SES has taken. It keeps no headers, so they reach it through a relay."""
    taken, functions, function = [], boto3.client("lambda"), stack.outputs["NotifyFunction"]

    def relay(handler):
        request = other_site.requests[-1]
        with closing(HTTPConnection(urlsplit(stack.endpoint).netloc, timeout=60)) as connection:
            connection.request("POST", request.path, request.body, dict(request.headers))
            reply = connection.getresponse()
            if reply.status == 200:
                raw = base64.b64decode(json.loads(request.body)["Content"]["Raw"]["Data"])
                taken.append(email.message_from_bytes(raw, policy=email.policy.default))
            handler.reply(reply.read(), reply.status, x_amzn_errortype=reply.headers["x-amzn-errortype"])

    other_site.routes["/v2/email/outbound-emails"] = relay
    environment = functions.get_function_configuration(FunctionName=function)["Environment"]
    relayed = environment["Variables"] | {"AWS_ENDPOINT_URL_SESV2": other_site.url}
    functions.update_function_configuration(FunctionName=function, Environment={"Variables": relayed})
    yield taken
    functions.update_function_configuration(FunctionName=function, Environment=environment)


def channel(run):
    (status,) = json.loads(run("channel", "list", "--json"))
    return status


def change_a_fare(run, site):
    run("add", site.page("<p>Fare 2"), "--id", "ferry", *NEVER)
    site.page("<p>Fare 3")
    run("check", "ferry")


def outbox(stack):
    listed = boto3.client("s3").list_objects_v2(Bucket=stack.resources["Bucket"], Prefix="outbox/")
    return [found["Key"] for found in listed.get("Contents", [])]


def test_changes_of_a_page_and_of_a_file_reach_a_webhook_signed(stack, run, site, hook):
    secret = re.search(r"whsec_\S+", run("channel", "add", "hook", hook.url))[0]
    assert "200 from the webhook" in run("channel", "test", "hook")
    change_a_fare(run, site)
    shop = Publisher(site)
    shop.offer("rates-1.pdf")
    run("add", shop.url("rates-1.pdf"), "--id", "rates", "--module", "file", *NEVER)
    shop.offer("rates-2.pdf")
    run("check", "rates")
    eventually(lambda: len(hook.taken) == 3 and not outbox(stack))
    test, fare, edition = (message["data"]["entries"][0] for message in hook.verified(secret))
    assert (test["title"], test["url"], fare["title"]) == ("Test message", stack.outputs["AdminUrl"], "Fare 2 → 3")
    assert stack.get(edition["attachments"][0]["url"]).content == shop.content("rates-2.pdf")
    assert hook.path not in str(stack.table.scan()["Items"])


def test_a_failed_delivery_waits_in_private_until_its_schedule_fires(stack, run, site, hook):
    run("channel", "add", "hook", hook.url)
    hook.answer(503, "try later")
    change_a_fare(run, site)
    assert eventually(lambda: channel(run)["last_error"]) == "503 from the webhook: try later"
    hook.answer()
    assert [stack.get(f"{stack.outputs['FeedBase']}/{key}").status_code for key in outbox(stack)] == [403]
    eventually(lambda: channel(run)["status"] == "ok")
    first, again = hook.tries
    assert (hook.titles, again.headers["webhook-id"]) == ([["Fare 2 → 3"]], first.headers["webhook-id"])


def test_the_users_feed_tells_of_a_webhook_that_is_gone_and_the_api_repairs_and_removes_it(stack, run, site, hook):
    token = {"Authorization": f"Bearer {run('token', 'create').strip()}"}
    assert stack.admin("POST", "/api/channels", json={"name": "hook", "url": hook.url}, headers=token).ok
    hook.answer(410, "closed")
    change_a_fare(run, site)
    feed_url = run("feed", "--url", "--all").strip()
    eventually(lambda: any("Channel hook" in entry.title for entry in parsed(stack.get(feed_url).content).entries))
    assert "410 from the webhook: closed" in stack.admin("POST", "/api/channels/hook/test", headers=token).text
    assert stack.admin("PATCH", "/api/channels/hook", json={"quiet": "22:00-07:00"}, headers=token).ok
    assert len(outbox(stack)) == 1
    assert stack.admin("DELETE", "/api/channels/hook", headers=token).ok
    secrets = boto3.client("ssm").get_parameters_by_path(Path=f"/feedscout/{NAME}/channels")["Parameters"]
    assert (outbox(stack), secrets) == ([], [])


def test_a_digest_lists_a_minor_change(run, site, hook):
    run("channel", "add", "hook", hook.url, "--digest", "* * * * *")
    run("add", site.serve("/board", whole_page(footer="Run by the harbour board")), "--id", "board", *NEVER)
    site.serve("/board", whole_page(footer="Run by the city board"))
    run("check", "board")
    change_a_fare(run, site)
    (message,) = eventually(lambda: hook.messages)
    assert (message["type"], hook.titles) == ("feedscout.digest", [["Fare 2 → 3"]])
    assert [each["title"] for each in message["data"]["minor"]] == ["Run by the harbour → city board"]


def test_a_mail_goes_through_ses_and_its_header_unsubscribes(stack, run, site, mails):
    ses = boto3.client("ses")
    run("channel", "add", "mail", f"mailto:{READER}")
    assert "MessageRejected from SES: Email address is not verified" in run("channel", "test", "mail", status=1)
    for address in (SENDER, READER):  # the sandbox wants both
        ses.verify_email_identity(EmailAddress=address)
    change_a_fare(run, site)
    (mail,) = eventually(lambda: mails)
    assert (mail["From"], mail["To"]) == (f"Harbour watch <{SENDER}>", READER)
    assert "Fare 2 → 3" in text_of(mail)

    link = mail["List-Unsubscribe"].strip("<>")
    assert link.startswith(f"{stack.outputs['AdminUrl']}unsubscribe?")
    one_click = dict([mail["List-Unsubscribe-Post"].split("=")])
    assert stack.admin("POST", f"/unsubscribe?{urlsplit(link).query}", data=one_click).ok
    assert channel(run)["status"] == "unsubscribed"
