"""Builds the pipeline's backend from a deployment's resource names."""

from collections.abc import Mapping
from datetime import timedelta

from feedscout.aws.bucket import S3Bucket
from feedscout.aws.clients import Clients
from feedscout.aws.queue import SqsDeadLetters, SqsQueue
from feedscout.aws.scheduler import EventBridgeScheduler
from feedscout.aws.table import DynamoTable
from feedscout.aws.vault import SsmVault
from feedscout.model.settings import Settings
from feedscout.pipeline.backend import Backend

SNAPSHOT_GRACE = timedelta(days=4)
"""As long as the process queue keeps a job."""
LAST_START = timedelta(minutes=9)
"""How late in a batch a check may begin. One that signs in and loads pictures still ends within the function's time."""


def aws_backend(environment: Mapping[str, str], clients: Clients | None = None) -> Backend:
    """Builds it from the environment of the stack's functions, which template.yaml sets."""
    clients = clients or Clients()
    feed_base = environment["FEEDSCOUT_FEED_BASE"]
    return Backend(
        table=DynamoTable(clients, environment["FEEDSCOUT_TABLE"]),
        bucket=S3Bucket(clients, environment["FEEDSCOUT_BUCKET"]),
        vault=SsmVault(clients, environment["FEEDSCOUT_VAULT"]),
        jobs=SqsQueue(clients, environment["FEEDSCOUT_PROCESS_QUEUE"]),
        spider_jobs=SqsQueue(clients, environment["FEEDSCOUT_SPIDER_QUEUE"]),
        dead_letters=SqsDeadLetters(
            clients=clients,
            fetch_arn=environment["FEEDSCOUT_FETCH_QUEUE_ARN"],
            process_url=environment["FEEDSCOUT_PROCESS_QUEUE"],
            spider_url=environment["FEEDSCOUT_SPIDER_QUEUE"],
            events_arn=environment["FEEDSCOUT_DEAD_LETTERS_ARN"],
        ),
        scheduler=EventBridgeScheduler(
            clients=clients,
            group=environment["FEEDSCOUT_SCHEDULE_GROUP"],
            queue_arn=environment["FEEDSCOUT_FETCH_QUEUE_ARN"],
            role_arn=environment["FEEDSCOUT_SCHEDULE_ROLE_ARN"],
            dead_letter_arn=environment["FEEDSCOUT_DEAD_LETTERS_ARN"],
        ),
        settings=Settings.from_environment(environment),
        feed_base=lambda: feed_base,
        snapshot_grace=SNAPSHOT_GRACE,
        is_local=False,
    )
