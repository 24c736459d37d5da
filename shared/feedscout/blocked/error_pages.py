"""Decides whether to believe a page whose headline says that it is an error, a bot check or the like."""

from feedscout.blocked import vendors
from feedscout.blocked.phrases import BlockedError, Cause, ErrorHeadline, confirms, plain, speaks_of_state
from feedscout.blocked.summary import A_FEW_WORDS, A_PARAGRAPH, STATES, BriefPage, Summary, claims_of


def error_in_headline(brief: BriefPage) -> BlockedError | None:
    for claim in brief.claims:
        if _is_confirmed(claim, brief) and not _is_the_news(claim, brief):
            vendor = vendors.behind(claim.cause, brief.source)
            return BlockedError(Cause.BOT_CHECK if vendor else claim.cause, vendor or f'"{claim.headline}"')
    return None


def _is_confirmed(claim: ErrorHeadline, brief: BriefPage) -> bool:
    """The more a page says beside a stock headline, the more it takes to believe the headline."""
    summary = brief.summary
    rest = " ".join(line for line in summary.own if line != claim.headline or len(line) > A_FEW_WORDS // 4)
    is_supported = confirms(claim.cause, rest) or sum(other.cause is claim.cause for other in set(brief.claims)) > 2
    if not rest and (
        vendors.behind(claim.cause, brief.source) or (claim.cause is Cause.BOT_CHECK and not summary.passages)
    ):
        is_supported = True
    if summary.is_an_article and len(rest) > A_PARAGRAPH:
        return False
    if brief.before is not None:
        return claim.is_plain or (is_supported and len(rest) <= A_PARAGRAPH) or (brief.is_retitled and not rest)
    if summary.is_an_article or (summary.root is None and len(summary.own) > 3):
        return False
    if claim.is_plain:
        return len(rest) <= (A_PARAGRAPH if is_supported else A_FEW_WORDS)
    return is_supported and len(rest) <= A_FEW_WORDS


def _is_the_news(claim: ErrorHeadline, brief: BriefPage) -> bool:
    """The words are what the page is there to say, or what the user is waiting for."""
    before, said = brief.before, plain(f"{claim.headline} {' '.join(brief.summary.headings)}")
    sought = (plain(part) for each in brief.sought for part in each.removeprefix("(?i)").split("|"))
    if any(len(words) > 4 and words in said for words in sought):
        return claim.cause is not Cause.BOT_CHECK
    if before and before.size and any(claim.headline == earlier.headline for earlier in claims_of(before)):
        return True
    if claim.cause not in (*STATES, Cause.ERROR, Cause.RATE_LIMIT):
        return False
    if _tells_a_state(brief.summary):
        return True
    # A server's own error page is none of the status page's doing. Its "unavailable" may be.
    if claim.is_plain and claim.cause not in STATES:
        return False
    return speaks_of_state(brief.page.url) or _fills_a_slot(claim, brief) or bool(before and _told_a_state(before))


def _tells_a_state(summary: Summary) -> bool:
    return any(map(speaks_of_state, (summary.title, *summary.headings)))


def _told_a_state(before: Summary) -> bool:
    return _tells_a_state(before) or (before.size <= A_PARAGRAPH and any(map(speaks_of_state, before.own)))


def _fills_a_slot(claim: ErrorHeadline, brief: BriefPage) -> bool:
    """The words stand in an element made for a state, or alone in the plain line where a short page has its news."""
    summary, before = brief.summary, brief.before
    slots = summary.find("[id*=status i], [class*=status i], #state, .state, [role=status]")[:20]
    if any(" ".join(slot.text().split()) == claim.headline for slot in slots):
        return True
    is_one_line = summary.own == [claim.headline] and not summary.find("h1, h2, h3")
    return is_one_line and before is not None and len(before.own) == 1 and not brief.is_retitled
