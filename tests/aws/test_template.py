"""What the template must say, where the emulator would not notice if it did not."""

import re

import pytest
from cfnlint.decode.cfn_yaml import load

from feedscout.aws.backend import LAST_START, SNAPSHOT_GRACE
from feedscout.model.settings import LONGEST_DELAY, Settings
from feedscout.pipeline.image_cache import LONGEST_ROUND, SECONDS_EACH
from tests.support.worlds import ROOT

TEMPLATE = load(ROOT / "template.yaml")
RESOURCES = TEMPLATE["Resources"]


def properties(kind):
    return {name: found.get("Properties", {}) for name, found in RESOURCES.items() if found["Type"].endswith(kind)}


def grants(role):
    """(action, statement) pairs."""
    own = properties("::Role")[role]
    policies = own["Policies"] + [RESOURCES[each["Ref"]]["Properties"] for each in own.get("ManagedPolicyArns", [])]
    statements = [statement for policy in policies for statement in policy["PolicyDocument"]["Statement"]]
    return [(action, each) for each in statements for action in re.findall(r"\w+:[\w*]+", str(each["Action"]))]


def test_data_outlives_the_stack_and_is_private():
    assert {RESOURCES[name]["DeletionPolicy"] for name in ("Table", "Bucket")} == {"RetainExceptOnCreate"}
    assert properties("::Table")["Table"]["PointInTimeRecoverySpecification"]["PointInTimeRecoveryEnabled"]
    assert list(properties("::Bucket")["Bucket"]["PublicAccessBlockConfiguration"].values()) == [True] * 4


def test_each_function_has_its_own_role_and_logs_that_expire():
    for name, function in properties("::Function").items():
        assert function["Role"] == {"Fn::GetAtt": [f"{name}Role", "Arn"]}
        assert "RetentionInDays" in properties("::LogGroup")[function["LoggingConfig"]["LogGroup"]["Ref"]]


@pytest.mark.parametrize("role", properties("::Role"))
def test_no_role_has_a_wildcard_that_could_be_narrower(role):
    for action, statement in grants(role):
        assert "*" not in action
        assert statement["Resource"] != "*" or action in ("scheduler:ListSchedules", "dynamodb:ListStreams")


@pytest.mark.parametrize("role", [f"{name}Role" for name in properties("::Function")])
def test_a_role_has_the_grants_that_its_other_grants_imply(role):
    granted = dict(grants(role))
    if "s3:GetObject" in granted:
        assert "s3:ListBucket" in granted
    if "scheduler:CreateSchedule" in granted:
        assert granted["iam:PassRole"]["Resource"] == {"Fn::GetAtt": ["ScheduleRole", "Arn"]}
        assert granted["scheduler:CreateSchedule"]["Resource"]["Fn::Sub"].endswith(":schedule/${ScheduleGroup}/*")
    assert "logs:PutLogEvents" in granted


def test_only_the_admin_function_lists_secrets_or_can_make_a_token():
    listers = {role: dict(grants(role)).get("ssm:GetParametersByPath") for role in properties("::Role")}
    assert [role for role, statement in listers.items() if statement] == ["AdminRole"]
    assert listers["AdminRole"]["Resource"]["Fn::Sub"].endswith(":parameter/feedscout/${AWS::StackName}/users/*")
    for role in ("ProcessRole", "SpiderRole", "SyncRole"):
        denied = [each for action, each in grants(role) if (action, each["Effect"]) == ("dynamodb:PutItem", "Deny")]
        assert denied[0]["Condition"] == {"ForAnyValue:StringEquals": {"dynamodb:LeadingKeys": ["access"]}}


def test_the_stack_fits_the_ten_concurrent_executions_of_a_new_account():
    functions = properties("::Function").values()
    events = [event["Properties"] for function in functions for event in function.get("Events", {}).values()]
    limits = [event["ScalingConfig"]["MaximumConcurrency"] for event in events if "Queue" in event]
    assert (
        sum(TEMPLATE["Parameters"][each["Ref"]]["Default"] if isinstance(each, dict) else each for each in limits) < 9
    )
    assert not any("ReservedConcurrentExecutions" in function for function in functions)


def test_every_dead_letter_queue_has_an_alarm():
    watched = str([alarm["Dimensions"] for alarm in properties("::Alarm").values()])
    for name, queue in properties("::Queue").items():
        assert "RedrivePolicy" in queue or name in watched


def test_the_templates_times_agree_with_the_code():
    fetch = properties("::Function")["Fetch"]
    page_twice_and_signing_in = 6 * Settings.timeout
    pictures = LONGEST_DELAY + LONGEST_ROUND.total_seconds() + SECONDS_EACH
    assert LAST_START.total_seconds() + LONGEST_DELAY + page_twice_and_signing_in + pictures < fetch["Timeout"]
    assert properties("::Queue")["ProcessQueue"]["MessageRetentionPeriod"] <= SNAPSHOT_GRACE.total_seconds()
