"""Logins: what each kind sends, and how it tells that it is signed out. Pure: no network, clock or storage."""

from dataclasses import fields
from typing import Any

from feedscout.logins.base import BasicLogin, BearerLogin, CookiesLogin, DigestLogin, LoginModule
from feedscout.logins.form import FormLogin

LOGINS: dict[str, type[LoginModule]] = {
    kind.name: kind for kind in (FormLogin, BasicLogin, DigestLogin, BearerLogin, CookiesLogin)
}

Login = dict[str, Any]
"""`{kind: options}`. A kind with one option is written `{kind: value}`."""


def options_of(login: Login) -> tuple[type[LoginModule], dict[str, Any]]:
    ((name, options),) = login.items()
    known = fields(LOGINS[name])
    return LOGINS[name], {known[0].name: options} if len(known) == 1 else options


def login_of(name: str, options: dict[str, Any]) -> Login:
    return {name: next(iter(options.values())) if len(fields(LOGINS[name])) == 1 else options}


def module_of(login: Login | None) -> LoginModule:
    """Builds a login whose secrets are filled in. Raises InputError if a value is of no use."""
    kind, options = options_of(login) if login else (LoginModule, {})
    return kind(**options)
