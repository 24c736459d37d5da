"""The real template, built and deployed by the SAM CLI to a MiniStack on loopback with IAM enforced."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit

import boto3
import pytest
import requests

from tests.support.worlds import ROOT

NAME = "fs"
SENDER = "feedscout@harbour.example"
_DEPLOY = (
    f"deploy --stack-name {NAME} --s3-bucket artifacts --no-confirm-changeset --capabilities CAPABILITY_IAM".split()
)


def eventually(find, seconds=240):
    deadline = time.monotonic() + seconds
    while not (found := find()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.5)
    return found


class Stack:
    def __init__(self, endpoint, build):
        self.endpoint, self.build = endpoint, build
        self._describe()

    def _describe(self):
        (stack,) = boto3.client("cloudformation").describe_stacks(StackName=NAME)["Stacks"]
        self.outputs = {output["OutputKey"]: output["OutputValue"] for output in stack["Outputs"]}
        resources = boto3.client("cloudformation").describe_stack_resources(StackName=NAME)["StackResources"]
        self.resources = {found["LogicalResourceId"]: found["PhysicalResourceId"] for found in resources}
        self.table = boto3.resource("dynamodb").Table(self.outputs["TableName"])

    def deploy_again(self, *options):
        _sam(*_DEPLOY, *options, cwd=self.build.parents[1])
        self._describe()
        _grant_what_is_wrongly_refused(self)

    def item(self, sort_key):
        return self.table.get_item(Key={"pk": "user#default", "sk": sort_key}).get("Item")

    def get(self, url):
        """Through CloudFront."""
        parts = urlsplit(url)
        with requests.Session() as session:
            session.trust_env = False
            headers = {"Host": parts.netloc, "X-Forwarded-Proto": "https"}
            return session.get(self.endpoint + parts.path, headers=headers, timeout=60)

    def admin(self, method, path, **options):
        """Through the Function URL."""
        headers = {"Host": urlsplit(self.outputs["AdminUrl"]).netloc, **options.pop("headers", {})}
        with requests.Session() as session:
            session.trust_env = False
            return session.request(
                method, self.endpoint + path, headers=headers, timeout=300, allow_redirects=False, **options
            )

    def schedules(self, watch):
        scheduler, group = boto3.client("scheduler"), self.resources["ScheduleGroup"]
        names = [found["Name"] for found in scheduler.list_schedules(GroupName=group)["Schedules"]]
        details = [scheduler.get_schedule(Name=name, GroupName=group) for name in names if "-every-" in name]
        return [found["ScheduleExpression"] for found in details if found["Description"] == f"default/{watch}"]


@contextmanager
def deployed(folder):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    endpoint = f"http://127.0.0.1:{port}"
    settings = {"BIND_HOST": "127.0.0.1", "GATEWAY_PORT": str(port), "AUTH": "true"}
    settings |= {"SFTP_ENABLED": "0", "IOT_MTLS_ENABLED": "0", "TMPDIR": str(folder)}
    with pytest.MonkeyPatch.context() as patch, (folder / "ministack.log").open("w") as log:
        patch.setenv("AWS_ENDPOINT_URL", endpoint)
        emulator = subprocess.Popen(
            ["ministack"], env=os.environ | settings, cwd=folder, stdout=log, stderr=log, start_new_session=True
        )
        try:
            _sam("build", "--template", ROOT / "template.yaml", cwd=folder)
            eventually(lambda: _listens(port))
            boto3.client("s3").create_bucket(Bucket="artifacts")
            parameters = ("MinPeriod=0", "AllowHosts=127.0.0.1", f'MailFrom="Harbour watch <{SENDER}>"')
            _sam(*_DEPLOY, "--parameter-overrides", *parameters, cwd=folder)
            stack = Stack(endpoint, folder / ".aws-sam" / "build")
            _grant_what_is_wrongly_refused(stack)
            yield stack
        finally:
            os.killpg(emulator.pid, signal.SIGKILL)  # with the workers that it started
            emulator.wait()
            print((folder / "ministack.log").read_text()[-5000:], file=sys.stderr)


def _sam(*arguments, cwd):
    subprocess.run(["sam", *map(str, arguments)], cwd=cwd, check=True, timeout=900)


def _listens(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False


def _grant_what_is_wrongly_refused(stack):
    """MiniStack authorises every schedule as if it were in the group `default`, and a path of parameters as `*`.

    It takes a mail's resource for `*` too, and knows no `ses:FromAddress`. test_template.py checks the real grants.
    """
    schedules = "arn:aws:scheduler:*:*:schedule/default/*"
    grants = (
        ("SyncRole", ["scheduler:CreateSchedule", "scheduler:DeleteSchedule"], schedules),
        ("ProcessRole", ["scheduler:CreateSchedule"], schedules),
        ("SpiderRole", ["scheduler:CreateSchedule"], schedules),
        ("NotifyRole", ["scheduler:CreateSchedule"], schedules),
        ("NotifyRole", ["ses:SendEmail"], "*"),
        ("AdminRole", ["ssm:GetParametersByPath"], "*"),
    )
    for number, (name, actions, resource) in enumerate(grants):
        statement = {"Effect": "Allow", "Action": actions, "Resource": resource}
        boto3.client("iam").put_role_policy(
            RoleName=stack.resources[name],
            PolicyName=f"emulator-{number}",
            PolicyDocument=json.dumps({"Version": "2012-10-17", "Statement": [statement]}),
        )
