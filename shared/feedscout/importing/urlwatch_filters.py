"""The filter list of an urlwatch or webchanges job."""

import re
from collections.abc import Callable
from typing import Any

from feedscout.importing import urlwatch_selectors as selectors
from feedscout.importing.chain import Chain, LostError, quoted, short
from feedscout.importing.fields import flag, listed, mapping, spelt, text
from feedscout.importing.job import Job
from feedscout.importing.jq import jsonpath_of
from feedscout.importing.patterns import Form, fits, is_anchored_to_text, literal, spans_lines, without_groups
from feedscout.text.strings import counted, key_spelling

Options = dict[str, Any]
"""A value with no name stands under the empty one."""

_TAG_STRIPPERS = ("<[^>]*>", "<[^>]+>", "<.*?>", "<[^<]+?>", "<[^<]+>")
_COMMANDS = ("shellpipe", "execute")
_ENCODINGS = ("sha1sum", "sha256sum", "hexdump", "base64", "ascii85")


def filters_in(value: object) -> list[tuple[str, Options]]:
    if isinstance(value, str):  # the old spelling: "css:h1,html2text"
        pairs = (part.partition(":") for part in value.split(",") if part.strip())
        value = [{name: option or None} for name, _, option in pairs]
    found: list[tuple[str, Options]] = []
    for item in listed(value):
        name, options = next(iter(mapping(item).items()), (text(item), None))
        if item is not None:
            found.append((key_spelling(name), spelt(options) if isinstance(options, dict) else {"": options}))
    return found


def put_filters(job: Job, filters: list[tuple[str, Options]], *, is_webchanges: bool) -> None:
    names = [name for name, _ in filters]
    chain = Chain(job, Form.SOURCE if {"html2text", *selectors.NAMES} & set(names) else Form.UNKNOWN)
    for number, (name, options) in enumerate(filters, start=1):
        # A command's words may pass for names, once the old spelling has split it at its commas.
        what = f"filter {number} ({name})" if re.fullmatch(r"[\w.]{1,30}", name) else f"filter {number}"
        later = names[number:]
        try:
            if name in selectors.NAMES:
                selectors.select(chain, name, options, is_source_kept="html2text" not in later)
            elif name in _LINE_FILTERS and set(later) & set(selectors.NAMES):
                _skip_before_selector(chain, what, name, options)
            elif name == "html2text":
                _to_text(chain, _option(options, "method") or ("html2text" if is_webchanges else "re"))
            else:
                _TRANSLATIONS.get(name, _unknown)(chain, name, options)
        except LostError as error:
            # What follows was written for its output, and could pick the wrong thing from its input.
            chain.lose(f"{what}, with the {counted(len(later), 'filter')} after it," if later else what, error)
            break
    if chain.form is Form.SOURCE:
        job.note("it compared HTML source; the watch compares text and links, and no other attributes")
    chain.finish()


def _option(options: Options, name: str) -> str:
    return text(options.get(name, options.get("")))


def _required(options: Options, name: str) -> str:
    if not (value := _option(options, name)):
        raise LostError(f"it has no {name}; in YAML, quote a value that begins with #")
    return short(value)


def _skip_before_selector(chain: Chain, what: str, name: str, options: Options) -> None:
    why = "it edits the source that a later selector reads"
    if name == "re.findall" or text(options.get("repl")):
        raise LostError(why)
    chain.lose(what, why)


def _to_text(chain: Chain, method: str) -> None:
    forms = {"re": Form.TEXT, "strip_tags": Form.TEXT, "bs4": Form.OTHER}
    chain.form = forms.get(method.strip().lower(), Form.MARKDOWN)


def _line_pattern(name: str, options: Options) -> str:
    is_phrase = name.endswith("containing") and "re" not in options
    return literal(_required(options, "text")) if is_phrase else _required(options, "re")


def _keep(chain: Chain, name: str, options: Options) -> None:
    chain.keep([_line_pattern(name, options)])
    _note_other_lines(chain)


def _drop(chain: Chain, name: str, options: Options) -> None:
    chain.drop(name, [_line_pattern(name, options)])
    _note_other_lines(chain)


def _note_other_lines(chain: Chain) -> None:
    if chain.steps and chain.form not in (Form.RAW, Form.JSON, Form.OTHER):
        chain.job.note("its patterns now see lines as a browser breaks them; preview the watch to see what they leave")


def _substitute(chain: Chain, name: str, options: Options) -> None:
    pattern, replacement = _required(options, "pattern"), text(options.get("repl"))
    if pattern in _TAG_STRIPPERS and not replacement.strip():
        chain.form = Form.TEXT
    elif chain.form in (Form.SOURCE, Form.UNKNOWN) and not fits(pattern, Form.UNKNOWN) and not replacement:
        chain.lose(name, f"{quoted(pattern)} was written for {Form.SOURCE.value}")
    elif spans_lines(pattern) or is_anchored_to_text(pattern) or chain.form in (Form.JSON, Form.OTHER):
        raise LostError(f"{quoted(pattern)} was written for the whole text, and `replace` works line by line")
    else:
        if chain.form in (Form.SOURCE, Form.UNKNOWN) and not fits(pattern, Form.UNKNOWN):
            chain.fitting(pattern)
        chain.add({"replace": {"pattern": pattern, "replacement": replacement} if replacement else pattern})
        if re.fullmatch(r"\[?\\s\]?(?:[+*]|\{\d,\})?", pattern):  # there, it also joined the lines
            chain.form = Form.OTHER


def _find_all(chain: Chain, name: str, options: Options) -> None:
    pattern, template = chain.fitting(_required(options, "pattern")), text(options.get("repl"))
    whole = without_groups(pattern)
    if not template or template == r"\g<0>":
        chain.add({"extract": whole})
    elif template == " ".join(rf"\{n + 1}" for n in range(whole.count("(?:") - pattern.count("(?:"))):
        chain.add({"extract": pattern})
    else:
        chain.add({"extract": whole}, {"replace": {"pattern": pattern, "replacement": template}})
    _note_other_lines(chain)
    chain.form = Form.RAW


def _between(chain: Chain, name: str, options: Options) -> None:
    start, end = (text(options.get(key)) for key in ("start", "end"))
    if chain.form is Form.JSON or any(pattern.startswith("(?") for pattern in (start, end)):
        raise LostError("its patterns cannot be joined into one")
    before = rf"(?:.*\n)*?.*?(?:{without_groups(chain.finding(start))}).*\n" if start else ""
    line = rf"(?!.*(?:{without_groups(chain.finding(end))})).+" if end else ".+"
    # `extract` makes one line of each match, so each line is a match that follows on the last.
    chain.add({"extract": rf"(?:\A{before}|\G(?!\A)\n)({line})"})


def _by_lines(chain: Chain, name: str, options: Options) -> None:
    if _option(options, "separator") not in ("", "\n") or chain.form in (Form.JSON, Form.SOURCE, Form.OTHER):
        chain.lose(name, "it works on other pieces than the lines of the text")
    elif name == "sort":
        chain.add({"sort": "descending"} if flag(options.get("reverse")) else "sort")
    elif name == "remove_repeated" and flag(options.get("adjacent"), default=True):
        chain.lose(name, "`unique` would also drop equal lines that stand apart")
    else:
        chain.add({"unique": {"ignore_case": "true"}} if flag(options.get("ignore_case")) else "unique")


def _strip(chain: Chain, name: str, options: Options) -> None:
    """Without `chars` there is nothing to do, since no line has spaces at its ends."""
    if chars := _option(options, "chars").strip():
        if not flag(options.get("splitlines")):
            chain.lose(name, "it strips the ends of the whole text, and not of each line")
        else:
            chain.add({"strip": {"chars": chars, "side": text(options.get("side")) or "both"}})


def _jq(chain: Chain, name: str, options: Options) -> None:
    query, is_whole = jsonpath_of(_required(options, "query"))
    if query != "$":
        chain.add({"json": query})
    chain.form = Form.JSON
    if not is_whole:
        raise LostError(f"only its start is understood, and that was kept as {quoted(query)}")


def _reads_as(form: Form | None) -> Callable[[Chain, str, Options], None]:
    """For a filter that does what feedscout does unasked, or that loses nothing that a comparison needs."""

    def read(chain: Chain, name: str, options: Options) -> None:
        chain.form = form or chain.form
        if options.get("password"):
            chain.job.note("the PDF's password was left out, so the watch tells only that the file changed")

    return read


def _unknown(chain: Chain, name: str, options: Options) -> None:
    raise LostError("it runs a command, which feedscout never does" if name in _COMMANDS else "there is none like it")


_LINE_FILTERS: dict[str, Callable[[Chain, str, Options], None]] = {
    **dict.fromkeys(("grep", "keep_lines_containing"), _keep),
    **dict.fromkeys(("grepi", "delete_lines_containing"), _drop),
    **dict.fromkeys(("sort", "remove_duplicate_lines", "remove_repeated"), _by_lines),
    "re.sub": _substitute,
    "re.findall": _find_all,
    "between": _between,
}
_TRANSLATIONS = _LINE_FILTERS | {
    **dict.fromkeys(("strip", "striplines"), _strip),
    **dict.fromkeys(("beautify", "absolute_links", "reverse"), _reads_as(None)),
    **dict.fromkeys(("pdf2text", "pypdf", "pretty_xml", "format_xml"), _reads_as(Form.RAW)),
    **dict.fromkeys(("format_json", "jsontoyaml"), _reads_as(Form.JSON)),
    **dict.fromkeys(_ENCODINGS, _reads_as(Form.OTHER)),
    "jq": _jq,
}
NAMES = frozenset({*_TRANSLATIONS, *selectors.NAMES, *_COMMANDS, "html2text", "ical2text", "csv2text", "ocr"})
