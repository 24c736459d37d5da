"""The address, headers and body of a job."""

import re
from collections.abc import Mapping
from urllib.parse import unquote

from feedscout.errors import InputError
from feedscout.importing.fields import text
from feedscout.importing.job import Job
from feedscout.model.headers import MAX_HEADERS, checked_headers, is_secret
from feedscout.text.address import normalise

NO_BROWSER = "it used a browser; feedscout runs no JavaScript, so preview the watch to see that the text is there"

_USER = re.compile(r"(https?://)([^/?#:]*)(?::([^/?#]*))?@", re.IGNORECASE)


def put_address(job: Job, typed: str) -> None:
    typed = typed.strip()
    if not typed:
        raise InputError("it has no address")
    if typed.lower().startswith("file:"):
        raise InputError("it reads a local file, and feedscout watches only the web")
    if user := _USER.match(typed[:4000]):
        typed = user[1] + typed[user.end() :]
        if user[2]:
            job.document["login"] = {"basic": {"username": unquote(user[2]), "password": unquote(user[3] or "")}}
        job.note("the user name and password in its address became a basic login")
    job.document["url"] = normalise(typed)


def put_headers(job: Job, *layers: Mapping[str, object]) -> None:
    """A later layer wins. Only text is taken, since `{secret: NAME}` would reach into the vault."""
    merged = {name.strip().lower(): (name, value) for layer in layers for name, value in layer.items()}
    if "login" in job.document:
        merged.pop("authorization", None)  # as in the other tools, where the address wins
    headers: dict[str, object] = {}
    for name, value in merged.values():
        try:
            if isinstance(value, dict | list):
                raise InputError("its value is not text")
            if len(headers) == MAX_HEADERS:
                raise InputError(f"a watch has at most {MAX_HEADERS}")
            if value is not None:
                headers |= checked_headers({name: text(value)})
        except InputError as error:
            # A forgotten colon puts the value into the name.
            job.note(f"a header was left out: {error if ' ' not in name.strip() else 'its name has a space'}")
    if headers:
        job.document["headers"] = headers


def put_method(job: Job, method: str, body: str) -> None:
    method = method.strip().upper() or "GET"
    if method == "HEAD":
        job.note("HEAD became GET")
    elif method not in ("GET", "POST", "PUT"):
        raise InputError("its method is not GET, POST or PUT")
    if method in ("GET", "HEAD"):
        if body:
            job.note("its body was left out, since a GET request has none")
        return
    job.document |= {"method": method, "body": body or None}
    if any(map(is_secret, re.findall(r"""([\w.-]{1,60})["']?\s{0,9}[=:]""", body[:16_000]))):
        job.note("its body seems to hold a secret, and a body is stored and exported as it is; consider a form login")
