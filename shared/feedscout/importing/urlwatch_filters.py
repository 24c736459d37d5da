"""Translates the filter list of an urlwatch or webchanges job."""

import re
from collections.abc import Callable
from typing import Any

from feedscout.importing import queries
from feedscout.importing.fields import flag, listed, mapping, text, typed_mapping, whole_number
from feedscout.importing.filter_chain import (
    NO_SOURCE,
    FilterChain,
    TextKind,
    UntranslatableError,
    checked_step,
    fits,
    is_anchored_to_text,
    length_checked,
    literal,
    quoted,
    spans_lines,
    without_groups,
)
from feedscout.importing.job import Job
from feedscout.model.watch import Step, name_of
from feedscout.text.strings import counted, key_spelling

_SELECTOR_OPTIONS = {"css": "selector", "xpath": "path"} | {
    f"element_by_{key}": key for key in ("id", "class", "style", "tag")
}
_SELECTORS = tuple(_SELECTOR_OPTIONS)

Options = dict[str, Any]
"""A value with no name stands under the empty one."""

_TAG_STRIPPERS = ("<[^>]*>", "<[^>]+>", "<.*?>", "<[^<]+?>", "<[^<]+>")
_TEXT_BY_METHOD = {"re": TextKind.TEXT, "strip_tags": TextKind.TEXT, "bs4": TextKind.OTHER}
_COMMANDS = ("shellpipe", "execute")
_ENCODINGS = ("sha1sum", "sha256sum", "hexdump", "base64", "ascii85")


def _select(chain: FilterChain, name: str, options: Options, *, is_source_kept: bool) -> None:
    """Translates a filter that chooses elements. Raises UntranslatableError."""
    key = _SELECTOR_OPTIONS[name]
    given = length_checked(_option(options, key))
    given = given if key in ("class", "style") else given.strip()  # an attribute is compared with its spaces
    if not given:
        raise UntranslatableError(f"it has no {key}; in YAML, quote a value that begins with #")
    if chain.steps and chain.text_kind not in (TextKind.SOURCE, TextKind.JSON):
        raise UntranslatableError("the filters before it leave no markup")
    if text(options.get("method")).strip().lower() == "xml":
        _in_xml(chain, given if name == "xpath" else queries.path_of(given), options)
        return
    before, after, is_excluded = _exclusion(chain, name, given, text(options.get("exclude")).strip())
    are_paragraphs = name == "css" and bool(re.search(r"(?:^|[\s>+~,])p\s*(?:,|$)", given))
    # With elements that should have gone still there, the first five are other ones.
    places = _position_test(chain, options, are_known=is_excluded, are_paragraphs=are_paragraphs)
    if name == "xpath":
        is_fragment = any(name_of(step) in ("css", "xpath") for step in chain.steps)
        path = queries.path_with_rows(re.sub(r"^/(?:html)?/body(?=/)", "/selection", given) if is_fragment else given)
        steps: list[Step] = [*before, {"xpath": f"({path}){places}" if places else path}, *after]
    else:
        steps = [*before, *queries.css_steps(given if name == "css" else _selector(key, given)), *after]
        steps += [{"xpath": f"/selection/*{places}"}] if places else []
    has_no_text = is_source_kept and key in ("selector", "path", "tag") and queries.is_textless(given)
    is_text = name == "xpath" and queries.gives_text(given)
    chain.select(steps, TextKind.RAW if is_text else TextKind.SOURCE, has_no_text=has_no_text)


def _selector(key: str, value: str) -> str:
    if key == "tag":
        return value
    if key == "id" and re.fullmatch(r"[A-Za-z_][\w-]*", value):
        return f"#{value}"
    escaped = re.sub(r'["\\]', r"\\\g<0>", value)
    return f'[{key}="{escaped}"]'  # the whole attribute, as there, and not one class of several


def _in_xml(chain: FilterChain, path: str, options: Options) -> None:
    if excludes := bool(options.get("exclude")):
        chain.leave_out("exclude", "nothing can be removed from XML")
    places = _position_test(chain, options, are_known=not excludes)
    path = f"({path}){places}" if places else path
    namespaces = {prefix: text(uri) for prefix, uri in mapping(options.get("namespaces")).items()}
    chain.add({"xpath": {"path": path, "namespaces": namespaces} if namespaces else path})
    chain.text_kind = TextKind.RAW if queries.gives_text(path) else TextKind.OTHER


def _exclusion(chain: FilterChain, name: str, given: str, exclude: str) -> tuple[list[Step], list[Step], bool]:
    """The steps before the selector, those after it, and whether they do all that `exclude` did."""
    if not exclude:
        return [], [], True
    try:
        length_checked(exclude)
        selector = queries.css_of(exclude) if name == "xpath" else queries.with_rows(exclude)
        checked_step({"remove": selector})
        # There, elements are chosen first. Removing first would change what `:nth-child` and `[2]` count.
        if not re.search(r"[:+~]" if name == "css" else r"::|\[(?!@|contains\(@)", given):
            return [{"remove": selector}], [], True
        if name == "xpath" and queries.gives_text(given):
            raise UntranslatableError("the path gives text, from which no element can be removed")
    except UntranslatableError as error:
        chain.leave_out("exclude", error)
        return [], [], False
    # A chosen element may lie inside an excluded one.
    branches = re.findall(r"(?:\[[^\]]*\]|\([^)]*\)|[^,])+", selector)
    after = ", ".join([selector, *(f"{branch.strip()} *" for branch in branches)])
    return [], [{"remove": after}], name == "css"  # a path counts its places before this step


def _position_test(chain: FilterChain, options: Options, *, are_known: bool, are_paragraphs: bool = False) -> str:
    """An XPath predicate for `skip` and `maxitems`."""
    if flag(options.get("sort")):
        chain.leave_out("the option sort", "only lines can be sorted")
    skip, most = whole_number(options.get("skip")), whole_number(options.get("maxitems"))
    if (skip or most) and not are_known:
        chain.leave_out("the count of skip and maxitems", "it depends on exclude")
        return ""
    # A browser makes an empty paragraph of each stray `</p>`, which would push the last wanted one out.
    last = "count(preceding-sibling::*[node()]) <" if are_paragraphs else "position() <="
    tests = [f"position() > {skip}"] * bool(skip) + [f"{last} {skip + most}"] * bool(most)
    return f"[{' and '.join(tests)}]" if tests else ""


def filters_in(value: object) -> list[tuple[str, Options]]:
    if isinstance(value, str):  # the old spelling: "css:h1,html2text"
        pairs = (part.partition(":") for part in value.split(",") if part.strip())
        value = [{name: option or None} for name, _, option in pairs]
    found: list[tuple[str, Options]] = []
    for item in listed(value):
        name, options = next(iter(mapping(item).items()), (text(item), None))
        if item is not None:
            found.append((key_spelling(name), typed_mapping(options) if isinstance(options, dict) else {"": options}))
    return found


def put_filters(job: Job, filters: list[tuple[str, Options]], *, is_webchanges: bool) -> None:
    names = [name for name, _ in filters]
    chain = FilterChain(job, TextKind.SOURCE if {"html2text", *_SELECTORS} & set(names) else TextKind.UNKNOWN)
    for number, (name, options) in enumerate(filters, start=1):
        # A command's words may pass for names, once the old spelling has split it at its commas.
        what = f"filter {number} ({name})" if re.fullmatch(r"[\w.]{1,30}", name) else f"filter {number}"
        later = names[number:]
        try:
            if name in _SELECTORS:
                _select(chain, name, options, is_source_kept="html2text" not in later)
            elif name in _LINE_FILTERS and set(later) & set(_SELECTORS):
                _skip_before_selector(chain, what, name, options)
            elif name == "html2text":
                method = _option(options, "method") or ("html2text" if is_webchanges else "re")
                chain.text_kind = _TEXT_BY_METHOD.get(method.strip().lower(), TextKind.MARKDOWN)
            else:
                _TRANSLATIONS.get(name, _unknown)(chain, name, options)
        except UntranslatableError as error:
            # What follows was written for its output, and could pick the wrong thing from its input.
            chain.leave_out(f"{what}, with the {counted(len(later), 'filter')} after it," if later else what, error)
            break
    if chain.text_kind is TextKind.SOURCE:
        job.note(NO_SOURCE)
    chain.finish()


def _option(options: Options, name: str) -> str:
    return text(options.get(name, options.get("")))


def _required(options: Options, name: str) -> str:
    if not (value := _option(options, name)):
        raise UntranslatableError(f"it has no {name}; in YAML, quote a value that begins with #")
    return length_checked(value)


def _skip_before_selector(chain: FilterChain, what: str, name: str, options: Options) -> None:
    why = "it edits the source that a later selector reads"
    if name == "re.findall" or text(options.get("repl")):
        raise UntranslatableError(why)
    chain.leave_out(what, why)


def _grep(chain: FilterChain, name: str, options: Options) -> None:
    is_phrase = name.endswith("containing") and "re" not in options
    pattern = literal(_required(options, "text")) if is_phrase else _required(options, "re")
    if name in ("grep", "keep_lines_containing"):
        chain.keep([pattern])
    else:
        chain.drop(name, [pattern])
    _note_other_lines(chain)


def _note_other_lines(chain: FilterChain) -> None:
    if chain.steps and chain.text_kind not in (TextKind.RAW, TextKind.JSON, TextKind.OTHER):
        chain.job.note("its patterns now see lines as a browser breaks them; preview the watch to see what they leave")


def _substitute(chain: FilterChain, name: str, options: Options) -> None:
    pattern, replacement = _required(options, "pattern"), text(options.get("repl"))
    is_for_source = chain.text_kind in (TextKind.SOURCE, TextKind.UNKNOWN) and not fits(pattern, TextKind.UNKNOWN)
    if pattern in _TAG_STRIPPERS and not replacement.strip():
        chain.text_kind = TextKind.TEXT
    elif is_for_source and not replacement:
        chain.leave_out(name, f"{quoted(pattern)} was written for {TextKind.SOURCE.value}")
    elif spans_lines(pattern) or is_anchored_to_text(pattern) or chain.text_kind in (TextKind.JSON, TextKind.OTHER):
        raise UntranslatableError(f"{quoted(pattern)} was written for the whole text, and `replace` works line by line")
    else:
        if is_for_source:
            chain.checked_pattern(pattern)
        chain.add({"replace": {"pattern": pattern, "replacement": replacement} if replacement else pattern})
        if re.fullmatch(r"\[?\\s\]?(?:[+*]|\{\d,\})?", pattern):  # there, it also joined the lines
            chain.text_kind = TextKind.OTHER


def _find_all(chain: FilterChain, name: str, options: Options) -> None:
    pattern, template = chain.checked_pattern(_required(options, "pattern")), text(options.get("repl"))
    whole = without_groups(pattern)
    if not template or template == r"\g<0>":
        chain.add({"extract": whole})
    elif template == " ".join(rf"\{n + 1}" for n in range(whole.count("(?:") - pattern.count("(?:"))):
        chain.add({"extract": pattern})
    else:
        chain.add({"extract": whole}, {"replace": {"pattern": pattern, "replacement": template}})
    _note_other_lines(chain)
    chain.text_kind = TextKind.RAW


def _between(chain: FilterChain, name: str, options: Options) -> None:
    start, end = (text(options.get(key)) for key in ("start", "end"))
    if chain.text_kind is TextKind.JSON or any(pattern.startswith("(?") for pattern in (start, end)):
        raise UntranslatableError("its patterns cannot be joined into one")
    before = rf"(?:.*\n)*?.*?(?:{without_groups(chain.line_pattern(start))}).*\n" if start else ""
    line = rf"(?!.*(?:{without_groups(chain.line_pattern(end))})).+" if end else ".+"
    # `extract` makes one line of each match, so each line is a match that follows on the last.
    chain.add({"extract": rf"(?:\A{before}|\G(?!\A)\n)({line})"})


def _by_lines(chain: FilterChain, name: str, options: Options) -> None:
    has_other_lines = chain.text_kind in (TextKind.JSON, TextKind.SOURCE, TextKind.OTHER)
    if has_other_lines or _option(options, "separator") not in ("", "\n"):
        chain.leave_out(name, "it works on other pieces than the lines of the text")
    elif name == "sort":
        chain.add({"sort": "descending"} if flag(options.get("reverse")) else "sort")
    elif name == "remove_repeated" and flag(options.get("adjacent"), default=True):
        chain.leave_out(name, "`unique` would also drop equal lines that stand apart")
    else:
        chain.add({"unique": {"ignore_case": "true"}} if flag(options.get("ignore_case")) else "unique")


def _strip(chain: FilterChain, name: str, options: Options) -> None:
    """Translates `strip`. Without `chars` there is nothing to do, since no line has spaces at its ends."""
    if chars := _option(options, "chars").strip():
        if not flag(options.get("splitlines")):
            chain.leave_out(name, "it strips the ends of the whole text, and not of each line")
        else:
            chain.add({"strip": {"chars": chars, "side": text(options.get("side")) or "both"}})


def _jq(chain: FilterChain, name: str, options: Options) -> None:
    query, is_whole = queries.jsonpath_of(_required(options, "query"))
    if query != "$":
        chain.add({"json": query})
    chain.text_kind = TextKind.JSON
    if not is_whole:
        raise UntranslatableError(f"only its start is understood, and that was kept as {quoted(query)}")


def _reads_as(text_kind: TextKind | None) -> Callable[[FilterChain, str, Options], None]:
    """Translates a filter to no step: feedscout does the same unasked, or a comparison does not need it."""

    def read(chain: FilterChain, name: str, options: Options) -> None:
        chain.text_kind = text_kind or chain.text_kind
        if options.get("password"):
            chain.job.note("the PDF's password was left out, so the watch tells only that the file changed")

    return read


def _unknown(chain: FilterChain, name: str, options: Options) -> None:
    raise UntranslatableError(
        "it runs a command, which feedscout never does" if name in _COMMANDS else "there is none like it"
    )


_LINE_FILTERS: dict[str, Callable[[FilterChain, str, Options], None]] = {
    **dict.fromkeys(("grep", "grepi", "keep_lines_containing", "delete_lines_containing"), _grep),
    **dict.fromkeys(("sort", "remove_duplicate_lines", "remove_repeated"), _by_lines),
    "re.sub": _substitute,
    "re.findall": _find_all,
    "between": _between,
}
_TRANSLATIONS = _LINE_FILTERS | {
    **dict.fromkeys(("strip", "striplines"), _strip),
    **dict.fromkeys(("beautify", "absolute_links", "reverse"), _reads_as(None)),
    **dict.fromkeys(("pdf2text", "pypdf", "pretty_xml", "format_xml"), _reads_as(TextKind.RAW)),
    **dict.fromkeys(("format_json", "jsontoyaml"), _reads_as(TextKind.JSON)),
    **dict.fromkeys(_ENCODINGS, _reads_as(TextKind.OTHER)),
    "jq": _jq,
}
NAMES = frozenset({*_TRANSLATIONS, *_SELECTORS, *_COMMANDS, "html2text", "ical2text", "csv2text", "ocr"})
