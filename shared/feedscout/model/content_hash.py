"""Hashes a page without the tokens that many sites put into every load, and without a parser.

It leaves out only comments, scripts, hidden inputs, nonces and CSRF `meta` tags, none of which is text or a link. To be
sure that something is one of those, it splits the page into tags as the HTML standard does. From the first place where
that would take a parser's knowledge, the rest of the page counts whole.
"""

import hashlib
import re
from collections.abc import Iterator

from feedscout.model.urldata import URLData

_SPACE = rb"\t\n\f\r "
_NAME = rb"[^%b/>][^%b/>=]*+" % (_SPACE, _SPACE)
_EQUALS = rb"[%b]*+=[%b]*+" % (_SPACE, _SPACE)
_VALUE = rb"""(?:"[^"]*+"|'[^']*+'|[^%b>]*+)""" % _SPACE
_ATTRIBUTES = rb"(?:[%b/]++|%b(?:%b%b)?+)*+" % (_SPACE, _NAME, _EQUALS, _VALUE)
_NAME_ENDS = rb"(?=[%b/>])" % _SPACE

_RAW = (b"script", b"style", b"textarea", b"title", b"xmp", b"iframe", b"noembed", b"noframes", b"plaintext")
_FOREIGN = (b"svg", b"math")
_NOTED = rb"(?i:%b)%b" % (b"|".join((*_RAW, *_FOREIGN, b"/svg", b"/math", b"input", b"meta", b"link")), _NAME_ENDS)
_NEXT = re.compile(
    rb"(?:[^<]++|<(?!%b)/?[A-Za-z][^%b/>]*+%b>|<(?![A-Za-z/!?])|<!(?i:doctype)[^>]*+>)*+"
    % (_NOTED, _SPACE, _ATTRIBUTES)
    + rb"(?P<token><!--(?:-?>|.*?--!?>)|<(?P<tag>%b)(?P<attributes>%b)>)" % (_NOTED, _ATTRIBUTES),
    re.DOTALL,
)
_ATTRIBUTE = re.compile(rb"(%b)(?:%b(%b))?+" % (_NAME, _EQUALS, _VALUE))
_ENDS = {tag: re.compile(rb"</(?i:%b)%b" % (tag, _NAME_ENDS)) for tag in _RAW if tag != b"plaintext"}
_BEGINNING = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*+(?:<!--.{0,2000}?-->\s*+)?<(?:!doctype\s+html|html)", re.IGNORECASE | re.DOTALL
)
_NESTED_SCRIPT = re.compile(rb"<(?i:script)")
_TOKEN_NAME = re.compile(rb"csrf|xsrf|token|nonce")


def content_hash(page: URLData) -> str | None:
    """A hash that is equal only for pages with the same text and links. None unless it is HTML in an ASCII superset."""
    body, content_type = page.body, page.header("content-type") or ""
    if (
        not (content_type.lower().startswith("text/html") and _BEGINNING.match(body))
        or b"\0" in body
        or b"\x1b" in body
    ):
        return None
    hashed, view, kept_from = hashlib.sha256(ascii((content_type, page.url)).encode()), memoryview(body), 0
    for start, end, stand_in in _hidden(body):
        hashed.update(view[kept_from:start])
        hashed.update(b"\0%b\0" % stand_in)
        kept_from = end
    hashed.update(view[kept_from:])
    return hashed.hexdigest()[:32]


def _hidden(body: bytes) -> Iterator[tuple[int, int, bytes]]:
    """Each stretch to leave out, and what counts in its place."""
    position, foreign = 0, list[bytes]()
    while found := _NEXT.match(body, position):
        (start, position), tag = found.span("token"), (found["tag"] or b"").lower()
        if not tag:
            yield start, position, b"comment"
        elif tag in _FOREIGN:
            foreign.append(b"/" + tag)
        elif foreign[-1:] == [tag]:
            foreign.pop()
        elif tag in _RAW:
            if (end := _end_of_raw_text(body, tag, position, is_foreign=bool(foreign))) is None:
                return
            if not foreign and tag == b"script" and b"ld+json" not in found["attributes"].lower():
                yield start, end, tag
            elif stand_in := _without_token(tag, found["attributes"]):
                yield start, position, stand_in
            position = end
        elif stand_in := _without_token(tag, found["attributes"]):
            yield start, position, stand_in


def _end_of_raw_text(body: bytes, tag: bytes, start: int, *, is_foreign: bool) -> int | None:
    """Where a raw text element ends, or None where a parser might end it elsewhere.

    SVG has tags inside these elements, and `<!--<script>` prolongs a script.
    """
    if not (end := tag in _ENDS and _ENDS[tag].search(body, start)):
        return None
    comment = body.find(b"<!--", start, end.start()) if tag == b"script" else -1
    is_prolonged = comment >= 0 and _NESTED_SCRIPT.search(body, comment, end.start())
    return None if is_prolonged or (is_foreign and body.find(b"<", start, end.start()) >= 0) else end.start()


def _without_token(tag: bytes, attributes: bytes) -> bytes | None:
    lower = attributes.lower()
    if not (b"hidden" in lower or _TOKEN_NAME.search(lower)):
        return None
    pairs = [(name.lower(), value) for name, value in _ATTRIBUTE.findall(attributes)]
    first = {name: value.strip(b"\"'").lower() for name, value in reversed(pairs)}
    dropped = {b"nonce"}
    dropped |= {b"value"} if tag == b"input" and first.get(b"type") == b"hidden" else set()
    dropped |= {b"content"} if tag == b"meta" and _TOKEN_NAME.search(first.get(b"name", b"")) else set()
    kept = [(name, None if name in dropped else value) for name, value in pairs]
    return ascii((tag, kept, attributes.endswith(b"/"))).encode()
