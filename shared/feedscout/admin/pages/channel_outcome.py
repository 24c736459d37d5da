"""Carries what a form did to a channel over the redirect, to be shown once.

The redirect keeps a reload from sending again. Its address cannot carry a receiver's answer or a signing secret: the
first would let a link put any words on our page, and the second would stay in the browser's history.
"""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from feedscout.admin.routing import Request
from feedscout.model.channel import Channel
from feedscout.model.records import fingerprint
from feedscout.pipeline.ports import Key
from feedscout.pipeline.store import Cell
from feedscout.service.member import SendResult
from feedscout.service.request_limits import rate_partition

_LIFE = timedelta(minutes=10)

Action = Literal["added", "saved", "tested"]


@dataclass(frozen=True, kw_only=True)
class Outcome:
    action: Action
    name: str
    result: SendResult | None
    secret_of: str | None
    """The uid of the channel whose signing secret is new. The secret itself stays in the vault."""
    session: str
    until: datetime


def keep_outcome(
    request: Request, action: Action, channel: Channel, result: SendResult | None = None, *, shows_secret: bool = False
) -> None:
    outcome = Outcome(
        action=action,
        name=channel.name,
        result=result,
        secret_of=channel.uid if shows_secret else None,
        session=fingerprint(request.csrf),
        until=request.member.backend.now() + _LIFE,
    )
    _cell(request).update(lambda _: outcome)


def take_outcome(request: Request) -> tuple[Outcome | None, str | None]:
    """What this session's last form did, and the signing secret that it made. A second call gives neither."""
    backend, cell = request.member.backend, _cell(request)
    outcome, revision = cell.read()
    is_ours = outcome is not None and outcome.session == fingerprint(request.csrf)
    if not (outcome and is_ours and cell.discard(revision) and backend.now() < outcome.until):
        return None, None
    secret = backend.secret_store.channel(outcome.secret_of) if outcome.secret_of else None
    return outcome, secret.signing_secret if secret else None


def _cell(request: Request) -> Cell[Outcome]:
    """One row for each user, in a partition that is deleted with the user."""
    return Cell(request.member.backend.table, Key(rate_partition(request.member.user.name), "outcome"), Outcome)
