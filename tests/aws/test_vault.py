"""What only SSM's vault does."""

from tests.aws.test_table import answering


def test_two_writers_of_one_parameter_both_succeed(aws):
    answering(aws, "ssm", "PutParameter", [{"Error": {"Code": "TooManyUpdates"}}])
    aws.backend.vault.put("sessions/a", "value")
    assert aws.backend.vault.get("sessions/a") == "value"
