"""Recognises a sign-in page that has taken the place of the content."""

from feedscout.blocked.phrases import BlockedError, Cause, speaks_of_signing_in
from feedscout.blocked.summary import A_FEW_WORDS, A_PARAGRAPH, BriefPage, Summary
from feedscout.text.address_keys import PATH, address_key

_PASSWORD = "input[type=password i]"
OWN_PASSWORD = f"{_PASSWORD}:not(:is(nav, header, footer, aside, dialog, [role=dialog], [hidden]) *)"
_NAME = "input[type=email i], input[autocomplete*=username i], input[name*=user i], input[name*=login i]"


def asks_to_sign_in(brief: BriefPage) -> BlockedError | None:
    """Someone may watch a sign-in page for its notices, and many a real page has a sign-in box beside its content."""
    was_sent = _was_sent_to_sign_in(brief)
    if _has_gained_a_form(brief):
        return BlockedError(Cause.SIGN_IN)
    if not _is_a_sign_in_page(brief.summary, was_sent=was_sent):
        return None
    before = brief.before
    if before is None:
        return BlockedError(Cause.SIGN_IN) if was_sent else None
    was_the_same = _is_a_sign_in_page(before, was_sent=False) and (_is_headed(before) or not _is_headed(brief.summary))
    return BlockedError(Cause.SIGN_IN) if was_sent or not was_the_same else None


def _has_gained_a_form(brief: BriefPage) -> bool:
    """Some sites keep the page's title and headline, and put a form and a plea where its text was."""
    summary = brief.summary
    if (
        summary.size > 2 * A_FEW_WORDS
        or not summary.find(OWN_PASSWORD)
        or not speaks_of_signing_in(" ".join(summary.own))
    ):
        return False
    return brief.before is not None and not brief.before.find(_PASSWORD)


def _was_sent_to_sign_in(brief: BriefPage) -> bool:
    """A redirect led from the content's address to one that is for signing in."""
    asked, got = (address_key(url, PATH) for url in (brief.asked, brief.page.url))
    if speaks_of_signing_in(asked) or asked == got:
        return False
    return speaks_of_signing_in(got) or _is_headed(brief.summary)


def _is_a_sign_in_page(summary: Summary, *, was_sent: bool) -> bool:
    """Without a headline that says so, a form is the point of a page only if there is next to nothing else."""
    if not was_sent and not _is_headed(summary):
        return summary.size <= A_FEW_WORDS // 2 and bool(summary.find(OWN_PASSWORD)) and not _has_content(summary)
    if summary.find(_PASSWORD):
        return was_sent or summary.size <= A_PARAGRAPH
    # Some sites ask for the name first, or only offer to sign in through another site.
    return summary.size <= A_PARAGRAPH and _is_headed(summary) and (was_sent or bool(summary.find(_NAME)))


def _has_content(summary: Summary) -> bool:
    """A paragraph after a headline, or links in a list. The selector `h1 ~ p` would be quadratic in siblings."""
    for headline in summary.find("h1")[:5]:
        node = headline.next
        while node is not None and node.tag != "p":
            node = node.next
        if node is not None:
            return True
    return bool(summary.find("ul a, table a"))


def _is_headed(summary: Summary) -> bool:
    """A second heading may be that of a box beside the content, unless the first is just the site's name."""
    first, second, *_ = *summary.headings, "", ""
    headlines = (summary.title, first, second if first in summary.title and summary.size <= A_FEW_WORDS else "")
    return any(len(headline) <= 80 and speaks_of_signing_in(headline) for headline in headlines)
