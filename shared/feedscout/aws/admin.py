"""A deployment, as its own admin function reaches it, and that function's address."""

from collections.abc import Mapping

from feedscout.aws.backend import aws_backend
from feedscout.aws.clients import Clients
from feedscout.aws.stack import Stack


class OwnStack(Stack):
    def __init__(self, environment: Mapping[str, str]) -> None:
        self._clients, self._fetch_function = Clients(), environment["FEEDSCOUT_FETCH_FUNCTION"]
        self.backend = aws_backend(environment, self._clients)


def admin_url(stack_name: str) -> str:
    (stack,) = Clients()["cloudformation"].describe_stacks(StackName=stack_name)["Stacks"]
    return next(str(each["OutputValue"]).rstrip("/") for each in stack["Outputs"] if each["OutputKey"] == "AdminUrl")
