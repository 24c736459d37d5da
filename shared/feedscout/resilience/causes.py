"""What a page can be instead of the page, and what the user is told. No parser is loaded."""

from enum import Enum

from feedscout.model.errors import CheckError
from feedscout.model.text import one_line


class Cause(Enum):
    BOT_CHECK = (
        "a bot check blocked the fetch",
        "feedscout never tries to pass one; ask the site to allow feedscout, or watch its feed or API",
    )
    DENIED = "the site denied access", "it may need a login, or refuse automated visitors"
    SIGN_IN = "the site sent a sign-in page", "give the watch a login, or check the one that it has"
    RATE_LIMIT = "the site sent a rate limit page", "if it lasts, check less often"
    NOT_FOUND = 'the site sent a "not found" page', "if the page has moved, give the watch its new address"
    ERROR = "the site sent an error page", "this usually passes"
    UNAVAILABLE = "the site sent an error page that says it is unavailable", "this usually passes"
    MAINTENANCE = "the site sent a maintenance page", "this usually passes"
    PARKED = "the domain is parked or has no site", "if the site has moved, give the watch its new address"
    SHELL = (
        "nothing found: the page is an empty JavaScript shell",
        "feedscout runs no scripts; watch the address that the page loads its data from, or select that data with css",
    )

    def told(self, evidence: str | None = None) -> str:
        what, advice = self.value
        return f"{what} ({one_line(evidence, 60)}): {advice}" if evidence else f"{what}: {advice}"


class ImpostorError(CheckError):
    """The site answered with success, but not with the page."""

    def __init__(self, cause: Cause, evidence: str | None = None) -> None:
        super().__init__(cause.told(evidence))
        self.cause = cause
