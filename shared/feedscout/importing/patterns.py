"""Whether a pattern that was written for another tool's text can be trusted on feedscout's."""

import re
from enum import Enum


class Form(Enum):
    """What the other tool's filter saw. feedscout's see lines of visible text, or of JSON paths."""

    UNKNOWN = "the reply as it came"
    SOURCE = "the page's HTML source"
    TEXT = "text that was spaced or escaped in another way"
    MARKDOWN = "Markdown"
    JSON = "JSON that was laid out in another way"
    RAW = "the same text"
    OTHER = "text that was broken into other lines"


_GROUP_START = re.compile(r"\(\?(?:P?<\w+>|<?[=!]|[a-zA-Z-]*[:)])")
_CLASS = r"\[\^?\]?(?:\\.|[^\]\\])*\]"
_TOKEN = re.compile(rf"\\.|{_CLASS}|\((?!\?)|\(\?P?<\w+>", re.DOTALL)
_FLAGS = re.compile(r"\(\?([a-zA-Z]+)\)")
_SPACING = r"\^(?: |\\s(?![*?]))|\\t|\t|  |\\s\{[2-9]|\\r|\\xa0|\xa0|&#?\w+;"
_DATA = r"""["']\s*(?:\\s[*+]?)?:"""
_MARKUP = rf"""{_SPACING}|[<>="]|href|src|http|\\?/\w|\\\.\(?[a-z]{{2}}|\w\.(?:tar|zip|pdf|gz|xz|exe)"""
_SIGNS = {
    Form.UNKNOWN: _MARKUP,
    Form.SOURCE: _MARKUP,
    Form.TEXT: rf"{_SPACING}|{_DATA}",
    Form.MARKDOWN: rf"{_SPACING}|{_DATA}|\\[*\[\]|]|#|http|\^[->]|\\?/\w|\\\.\(?[a-z]{{2}}",
    Form.RAW: _SPACING,
}
_PROSE = re.compile(r"(?<![\\\w\[-])[A-Z][a-z]|[a-z] [a-z]")
_JSON_KEY = re.compile(r'(\(\?i\))?(?:\^\\s[*+])?("?)(\w[\w-]*)"?(?: ?:)? ?')


def fits(pattern: str, form: Form) -> bool:
    """Whether what it found there, it finds here."""
    bare = _GROUP_START.sub("(", pattern).replace("\\ ", " ")
    if form not in _SIGNS or re.search(_SIGNS[form], re.sub(r"\[\^[^\]]*\]", ".", bare)):
        return False
    # In a page's source, `price` may well be meant for a class name. `Price` and `per month` are for readers.
    return form is not Form.SOURCE or bool(_PROSE.search(bare))


def for_json(pattern: str, *, keeps: bool) -> str | None:
    """For a pattern that is one word or key. A line here has its whole path, and the word may be a parent's."""
    if not (key := _JSON_KEY.fullmatch(pattern.replace("\\ ", " ").replace("\\-", "-"))):
        return None
    flags, quote, word = key[1] or "", key[2], key[3]
    if keeps:
        return flags + word
    return rf"{flags}(?:^|\.){word}: " if quote else rf"{flags}^\S*{word}[\w-]*: |: .*{word}"


def flags_of(pattern: str) -> str:
    return found[1] if (found := _FLAGS.match(pattern)) else ""


def spans_lines(pattern: str) -> bool:
    pattern = re.sub(r"\[\^[^\]]*\]", "", pattern)
    return bool(re.search(r"\\n|\n|\[\\s\\S\]|\[\\S\\s\]", pattern)) or ("s" in flags_of(pattern) and "." in pattern)


def is_anchored_to_text(pattern: str) -> bool:
    """It can take out text of any kind at the start or end of the whole text, which here would be of each line."""
    code = re.sub(r"\\[^AZwWdDS]", "", pattern)
    anchors = r"\\[AZ]" if "m" in flags_of(pattern) else r"\\[AZ]|(?<!\[)\^|\$"
    return bool(re.search(anchors, code) and re.search(r"\.|\[|\\[wWdDS]", code))


def without_groups(pattern: str) -> str:
    """`extract` gives the groups if there are any, and the whole match is wanted."""
    return _TOKEN.sub(lambda token: "(?:" if token[0].startswith("(") else token[0], pattern)


def scoped(pattern: str) -> str:
    """With flags that end where it ends, so that it can be one of several alternatives."""
    flags = flags_of(pattern)
    return f"(?{flags}:{pattern[len(flags) + 3 if flags else 0 :]})"


def literal(phrase: str) -> str:
    return re.sub(r"[\\.^$*+?{}\[\]|()]", r"\\\g<0>", re.sub(r"\s+", " ", phrase))
