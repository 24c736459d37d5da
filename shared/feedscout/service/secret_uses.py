"""Says what each of a user's secrets is for, and takes the values that their watches wait for."""

from dataclasses import dataclass, field

from feedscout.errors import TakenError
from feedscout.logins.secrets import purposes_of
from feedscout.model.credentials import AUTO, checked_secret_name
from feedscout.service.member import Member


@dataclass(frozen=True, kw_only=True)
class Use:
    watch_id: str
    title: str
    purpose: str
    host: str
    """That the value is sent to."""
    is_paused: bool


@dataclass(frozen=True)
class ListedSecret:
    name: str
    is_missing: bool
    uses: list[Use] = field(default_factory=list)

    @property
    def is_named(self) -> bool:
        """By the user, and not by feedscout."""
        return not self.name.startswith(AUTO)


def listed_secrets(member: Member) -> list[ListedSecret]:
    """Those that have a value or that a watch refers to. The ones that feedscout named go by their watches' titles."""
    account = member.account
    watches = [watch for watch in account.watches() if watch.secret_names]
    states = member.backend.store.states(watch.ref for watch in watches)
    secrets = {name: ListedSecret(name, is_missing=False) for name in account.secrets.names()}
    for watch in watches:
        title = watch.title or (states[watch.ref].name if watch.ref in states else watch.id)
        for name, purpose in purposes_of(watch).items():
            use = Use(watch_id=watch.id, title=title, purpose=purpose, host=watch.source.host, is_paused=watch.paused)
            secrets.setdefault(name, ListedSecret(name, is_missing=True)).uses.append(use)
    shown = (each for each in secrets.values() if each.is_named or each.uses)
    return sorted(shown, key=lambda each: (each.name if each.is_named else each.uses[0].title).casefold())


def add_secret(member: Member, name: str, value: str) -> None:
    """Raises TakenError rather than replace another value unasked."""
    name, secrets = checked_secret_name(name), member.account.secrets
    if name in secrets.names() and not secrets.has_value(name, value):
        raise TakenError(f"you have a secret {name} already; replace its value, or choose another name")
    give_value(member, name, value)


def give_value(member: Member, name: str, value: str) -> list[str]:
    """Saves the value, unless one of its watches could not use it. Returns their ids."""
    account, name = member.account, checked_secret_name(name)
    watches = [watch for watch in account.watches() if name in watch.secret_names]
    for watch in watches:
        account.secrets.require_usable(watch, name, value)
    if not watches and name.startswith(AUTO) and account.secrets.has_value(account.secrets.name_for(value), value):
        return []  # the form was sent twice, and the first has renamed it
    if account.secrets.is_named_by_its_value(name):
        return account.rename_secret(name, value)
    return member.set_secret(name, value)


def resume_complete(member: Member, ids: list[str]) -> tuple[int, int]:
    """Resumes those of the watches that lack no secret. Returns how many run now, and how many still wait."""
    account = member.account
    complete = [watch for watch in map(account.watch, ids) if not account.secrets.missing(watch)]
    account.set_paused([watch.id for watch in complete if watch.paused], False)
    return len(complete), len(ids) - len(complete)
