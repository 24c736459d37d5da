"""Mail through SES."""

import email
import email.policy

import boto3
import pytest
from moto.ses.models import ses_backends

from feedscout.aws.clients import Clients
from feedscout.aws.mailer import SesMailer
from feedscout.notify.message import SendError
from tests.aws.test_table import answering
from tests.pipeline.test_deliver import Fares, later
from tests.support.receivers import text_of

SENDER, READER = "feedscout@harbour.example", "ann@reader.example"


@pytest.fixture
def mailing(aws):
    aws.configure(mail_from=f'"Harbour watch" <{SENDER}>')
    aws.add_channel(f"mailto:{READER}", "mail")
    return aws


def verify_sender():
    boto3.client("ses").verify_email_identity(EmailAddress=SENDER)


def mails():
    sent = ses_backends["123456789012"]["us-east-1"].sent_messages
    return [email.message_from_string(each.raw_data, policy=email.policy.default) for each in sent]


def test_a_change_waits_until_the_sender_is_verified_and_then_goes_as_it_was_written(mailing):
    Fares(mailing).change()
    assert mailing.channel("mail")["last_error"].startswith("MessageRejected from SES: ")
    verify_sender()
    requests = answering(mailing, "sesv2", "SendEmail", [])
    later(mailing, minutes=2)
    (mail,) = mails()
    assert (mail["From"], mail["To"]) == (f"Harbour watch <{SENDER}>", READER)
    assert mail["List-Unsubscribe"].startswith("<https://app.example/unsubscribe?")
    assert "Fare 1 → 2" in text_of(mail)
    assert [b"FromEmailAddress" in body for body in requests] == [False]  # SES would put it in place of the header


def test_without_a_sender_the_error_names_the_stacks_parameter(mailing):
    mailing.configure(mail_from=None)
    assert "MailFrom" in mailing.account().channels.test("mail").error


def test_a_mail_that_was_throttled_is_sent_a_moment_later(mailing):
    verify_sender()
    answering(mailing, "sesv2", "SendEmail", [{"Error": {"Code": "TooManyRequestsException"}}])
    assert (mailing.account().channels.test("mail").answer, len(mails())) == ("SES took the mail", 1)


def test_a_refusal_tells_a_user_nothing_of_the_operators_account(mailing):
    text = "User `arn:aws:sts::123456789012:assumed-role/notify' is not authorized"
    answering(mailing, "sesv2", "SendEmail", [{"Error": {"Code": "AccessDeniedException", "Message": text}}])
    error = mailing.account().channels.test("mail").error
    assert error == "AccessDeniedException from SES: User `…' is not authorized"


@pytest.mark.parametrize(
    ("answer", "error"),
    [
        (lambda handler: setattr(handler, "close_connection", True), "SES gave no reply"),
        (lambda handler: handler.reply("{}", 500), "500 from SES"),
    ],
)
def test_a_mail_that_may_have_gone_is_not_sent_again_at_once(site, monkeypatch, answer, error):
    monkeypatch.setenv("AWS_ENDPOINT_URL", site.url)
    site.routes["/v2/email/outbound-emails"] = answer
    with pytest.raises(SendError, match=error):
        SesMailer(Clients()).send(SENDER, READER, b"Subject: Fares\r\n\r\n")
    assert len(site.requests) == 1
