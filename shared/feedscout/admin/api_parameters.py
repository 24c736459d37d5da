"""Reads the parameters that several of the API's routes take, and sets the size of their replies."""

from feedscout.admin.routing import Request
from feedscout.errors import DocumentError

PAGE_SIZE, MAX_PAGE_SIZE = 50, 200
MAX_LINES = 1000
PAGING = {"limit": f"From 1 to {MAX_PAGE_SIZE}; default: {PAGE_SIZE}.", "after": "As `next` gives it."}
WATCH = "/api/watches/<id>"


def body_text(request: Request, key: str) -> str:
    body = request.document()
    if not (isinstance(body, dict) and isinstance(text := body.get(key), str) and text):
        raise DocumentError((key, f'send {{"{key}": "..."}}'))
    return text


def query_number(request: Request, name: str) -> int:
    text = request.query[name]
    if not (text.isascii() and text.isdecimal() and len(text) < 20):
        raise DocumentError((name, f"{name}: write a whole number"))
    return int(text)


def page_limit(request: Request) -> int:
    limit = query_number(request, "limit") if request.query["limit"] else PAGE_SIZE
    if not 1 <= limit <= MAX_PAGE_SIZE:
        raise DocumentError(("limit", f"limit: write a number from 1 to {MAX_PAGE_SIZE}"))
    return limit
