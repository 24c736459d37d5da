"""Whether to believe a page whose headline says that it is an error, a bot check or the like."""

from feedscout.blocked import vendors
from feedscout.blocked.glance import Glance
from feedscout.blocked.phrases import Cause, Claim, ImpostorError, bears_out, plain, speaks_of_state
from feedscout.blocked.suspect import A_FEW_WORDS, A_PARAGRAPH, STATES, Suspect, claims_of


def says_what_it_is(suspect: Suspect) -> ImpostorError | None:
    for claim in suspect.claims:
        if _is_borne_out(claim, suspect) and not _is_the_news(claim, suspect):
            vendor = vendors.behind(claim.cause, suspect.source)
            return ImpostorError(Cause.BOT_CHECK if vendor else claim.cause, vendor or f'"{claim.headline}"')
    return None


def _is_borne_out(claim: Claim, suspect: Suspect) -> bool:
    """The more a page says beside a stock headline, the more it takes to believe the headline."""
    seen = suspect.seen
    rest = " ".join(line for line in seen.own if line != claim.headline or len(line) > A_FEW_WORDS // 4)
    is_supported = bears_out(claim.cause, rest) or sum(other.cause is claim.cause for other in set(suspect.claims)) > 2
    if not rest and (
        vendors.behind(claim.cause, suspect.source) or (claim.cause is Cause.BOT_CHECK and not seen.passages)
    ):
        is_supported = True
    if seen.is_an_article and len(rest) > A_PARAGRAPH:
        return False
    if suspect.before is not None:
        return claim.is_plain or (is_supported and len(rest) <= A_PARAGRAPH) or (suspect.is_retitled and not rest)
    if seen.is_an_article or (seen.root is None and len(seen.own) > 3):
        return False
    if claim.is_plain:
        return len(rest) <= (A_PARAGRAPH if is_supported else A_FEW_WORDS)
    return is_supported and len(rest) <= A_FEW_WORDS


def _is_the_news(claim: Claim, suspect: Suspect) -> bool:
    """The words are what the page is there to say, or what the user is waiting for."""
    before, said = suspect.before, plain(f"{claim.headline} {' '.join(suspect.seen.headings)}")
    sought = (plain(part) for each in suspect.sought for part in each.removeprefix("(?i)").split("|"))
    if any(len(words) > 4 and words in said for words in sought):
        return claim.cause is not Cause.BOT_CHECK
    if before and before.size and any(claim.headline == earlier.headline for earlier in claims_of(before)):
        return True
    if claim.cause not in (*STATES, Cause.ERROR, Cause.RATE_LIMIT):
        return False
    if _tells_a_state(suspect.seen):
        return True
    # A server's own error page is none of the status page's doing. Its "unavailable" may be.
    if claim.is_plain and claim.cause not in STATES:
        return False
    return speaks_of_state(suspect.page.url) or _fills_a_slot(claim, suspect) or bool(before and _told_a_state(before))


def _tells_a_state(seen: Glance) -> bool:
    return any(map(speaks_of_state, (seen.title, *seen.headings)))


def _told_a_state(before: Glance) -> bool:
    return _tells_a_state(before) or (before.size <= A_PARAGRAPH and any(map(speaks_of_state, before.own)))


def _fills_a_slot(claim: Claim, suspect: Suspect) -> bool:
    """The words stand in an element made for a state, or alone in the plain line where a short page has its news."""
    seen, before = suspect.seen, suspect.before
    slots = seen.find("[id*=status i], [class*=status i], #state, .state, [role=status]")[:20]
    if any(" ".join(slot.text().split()) == claim.headline for slot in slots):
        return True
    is_one_line = seen.own == [claim.headline] and not seen.find("h1, h2, h3")
    return is_one_line and before is not None and len(before.own) == 1 and not suspect.is_retitled
