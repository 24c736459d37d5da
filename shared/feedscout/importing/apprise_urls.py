"""Turns Apprise's URLs, which changedetection.io has, into the addresses that our channels take."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from urllib.parse import quote, unquote

from feedscout.errors import InputError
from feedscout.importing.fields import TEMPLATE
from feedscout.importing.recipient import Recipient, mail_recipients
from feedscout.model.channel import MAX_CHANNELS

_MAX_LINE_LENGTH = 10_000
_BEFORE_NEXT_URL = re.compile(r"(?<![\s,;])[\s,;]+(?=[a-z][a-z0-9]{1,15}://)", re.IGNORECASE)
_SCHEME = re.compile(r"([a-z][a-z0-9]{1,15})://", re.IGNORECASE)
_MAIL_SCHEMES = {"mailto", "mailtos", "mailgun", "sendgrid", "smtp2go", "sparkpost", "brevo", "resend"}
_REQUEST_SCHEME = re.compile(r"(json|post|form|xml|get|put|patch|delete|head)(s?)")
_HARMLESS_HEADERS = {"content-type", "accept", "user-agent"}

_LOOKS = {
    *("format", "overflow", "emojis", "markdown", "mdv", "blocks", "fields", "footer", "footer_logo", "timestamp"),
    *("image", "avatar", "avatar_url", "icon", "icon_url", "thumbnail", "botname", "color", "preview", "wrap"),
    *("click", "href", "url", "url_title", "actions", "tags", "xtags", "attach", "filename", "template", "content"),
    *("sound", "priority", "silent", "tts", "flags", "ping", "msgtype", "tz", "lang"),
}
_SENDING = {"verify", "cto", "rto", "retry", "expire", "wait", "store", "redirect", "optional", "batch"}
_DISPENSABLE = _LOOKS | _SENDING
"""Query keys without which a message still reaches the same place."""
_MAX_KEYS = 10
"""How many of those are tried one by one."""
_TARGET_KEYS = ("to", "channel", "channels")


def recipients_in(lines: Iterable[str]) -> Iterator[Recipient]:
    """A line may hold several URLs, or be commented out."""
    for line in lines:
        if len(line) > _MAX_LINE_LENGTH:
            yield Recipient("a line", refusal=f"it has over {_MAX_LINE_LENGTH:,} characters")
        elif not line.startswith("#"):
            for url in _BEFORE_NEXT_URL.split(line):
                yield from _recipients(url)


def _recipients(url: str) -> list[Recipient]:
    if not (match := _SCHEME.match(url)):
        why = "it is a Jinja template, which is never run" if TEMPLATE.search(url) else "it is not a URL"
        return [Recipient("a line", refusal=why)]
    scheme, rest = match[1].lower(), url[match.end() :]
    kind = f"{scheme}://"
    base, pairs = _parts(rest)
    templated = [pair for pair in pairs if _key(pair) in _DISPENSABLE and TEMPLATE.search(pair)]
    pairs = [pair for pair in pairs if pair not in templated]
    try:
        if TEMPLATE.search(_joined(base, pairs)):
            raise InputError("it is a Jinja template, which is never run; add the channel with the text written out")
        if scheme in _MAIL_SCHEMES:
            return mail_recipients(kind, _mail_addresses(scheme, base, pairs))
        if request := _REQUEST_SCHEME.fullmatch(scheme):
            found = Recipient(kind, _request(request[1], f"{request[2]}://{base}", pairs), may_be_webhook=True)
        else:
            found = Recipient(kind, _joined(kind + base, pairs).replace(" ", "%20"))
    except InputError as error:
        return [Recipient(kind, refusal=str(error))]
    return [found.noting(f"{_were_left_out(templated)}: a Jinja template is never run") if templated else found]


def _parts(url: str) -> tuple[str, list[str]]:
    """What stands before the query, and the query's pairs as written. To Apprise, `#` and `+` are plain characters."""
    base, _, query = url.partition("?")
    return base, [pair for pair in query.split("&") if pair]


def _joined(base: str, pairs: list[str]) -> str:
    return f"{base}?{'&'.join(pairs)}" if pairs else base


def _key(pair: str) -> str:
    return unquote(pair.partition("=")[0]).lower()


def _values(pairs: list[str], *keys: str) -> list[str]:
    return [value for pair in pairs if _key(pair) in keys and (value := unquote(pair.partition("=")[2]))]


def _were_left_out(pairs: list[str]) -> str:
    """Only for keys from `_DISPENSABLE`: any other could be a piece of a secret."""
    keys = list(dict.fromkeys(map(_key, pairs)))
    return f"{', '.join(keys)} {'was' if len(keys) == 1 else 'were'} left out"


def _mail_addresses(scheme: str, base: str, pairs: list[str]) -> list[str]:
    authority, _, path = base.partition("/")
    credentials, _, server = authority.rpartition("@")
    if not (host := re.fullmatch(r"([\w.-]*|\[[\da-fA-F:]+\])(?::\d+)?", server)):
        # Part of the password would be taken for a recipient.
        raise InputError("its server cannot be read; write / and ? in a password as %2F and %3F")
    named = [part for part in map(unquote, path.split("/")) if "@" in part] + _values(pairs, "to")
    if not named:  # Apprise then writes to the sender
        user = next(iter(_values(pairs, "user")), unquote(credentials.partition(":")[0]))
        if scheme in ("sendgrid", "brevo", "resend"):  # KEY:SENDER
            user = f"{unquote(credentials.partition(':')[2])}@{host[1]}"
        own = user if "@" in user else user and f"{user}@{host[1]}"
        named = [sender for sender in _values(pairs, "from") if "@" in sender] or [own]
    return named + _values(pairs, "cc", "bcc")


def _request(style: str, rest: str, pairs: list[str]) -> str:
    """A json:// channel where it can make the request, as its receiver knows that JSON. Otherwise our webhook.

    `rest` follows the style: `s://example.org/path`.
    """
    methods = {method.lower() for method in _values(pairs, "method") if style == "json"}
    if style not in ("json", "post") or methods - {"post"}:
        raise InputError("feedscout's webhook is always a POST of JSON, and this was another kind of request")
    headers = {key[1:] for key in map(_key, pairs) if key.startswith(("+", " "))}
    if headers - _HARMLESS_HEADERS:
        raise InputError("it sends a header of its own, which no channel does")
    # `-key` is a parameter of the request. To json://, `:key` is a field of the message, and any other key a setting.
    parameters = [pair[1:] for pair in pairs if pair.startswith("-")]
    if style == "post":
        parameters += [pair for pair in pairs if not _key(pair).startswith(("+", " ", "-"))]
    elif not (parameters or any(_key(pair).startswith(":") for pair in pairs)):
        return _joined(style + rest, [pair for pair in pairs if _key(pair) in _DISPENSABLE])
    return _joined(f"http{rest}", parameters).replace(" ", "%20")


def fitted(recipient: Recipient, is_taken: Callable[[str], bool]) -> list[Recipient]:
    """The recipient as `is_taken` wants it: without dispensable query keys, and as one for each of its targets."""
    whole = _without_refused_keys(recipient, is_taken)
    if recipient.may_be_webhook or recipient.url.lower().startswith("http") or is_taken(whole.url):
        return [whole]
    for urls in _ways_to_split(recipient.url):
        if all(is_taken(_without_keys(url, _dispensable(url))) for url in urls):
            return [_without_refused_keys(replace(recipient, url=url), is_taken) for url in urls]
    return [whole]


def _dispensable(url: str) -> list[str]:
    return [pair for pair in _parts(url)[1] if _key(pair) in _DISPENSABLE]


def _without_keys(url: str, unwanted: list[str]) -> str:
    base, pairs = _parts(url)
    return _joined(base, [pair for pair in pairs if pair not in unwanted])


def _without_refused_keys(recipient: Recipient, is_taken: Callable[[str], bool]) -> Recipient:
    """One that is refused even so keeps no dispensable key, so that the reason given is the one that matters."""
    url, dropped = recipient.url, _dispensable(recipient.url)
    if not dropped or is_taken(url):
        return recipient
    if is_taken(_without_keys(url, dropped)):
        for pair in dropped[:_MAX_KEYS]:
            if is_taken(_without_keys(url, fewer := [other for other in dropped if other != pair])):
                dropped = fewer
    note = f"{_were_left_out(dropped)}: feedscout decides how a message looks and is sent"
    return replace(recipient, url=_without_keys(url, dropped)).noting(note)


def _ways_to_split(url: str) -> Iterator[list[str]]:
    """Each way to read the end of the path, and `to`, as several targets.

    Where the targets begin depends on the service. The longest common start comes first: one that is too long leaves
    two targets in an address, which is refused, while one that is too short could take a sender for a target.
    """
    base, pairs = _parts(url)
    scheme, _, rest = base.partition("://")
    segments, others = re.findall(r"[^/,]+", rest), [pair for pair in pairs if _key(pair) not in _TARGET_KEYS]
    named = [quote(each, errors="replace") for each in re.findall(r"[^\s,;]+", " ".join(_values(pairs, *_TARGET_KEYS)))]
    for length in range(len(segments), 0, -1):
        start = f"{scheme}://{'/'.join(segments[:length])}"
        urls = [_joined(f"{start}/{target}", others) for target in segments[length:] + named]
        if len(urls) > MAX_CHANNELS:
            return
        if len(urls) > 1:
            yield urls
