"""Translates the filters, text rules and conditions of a changedetection.io watch, in the order it applies them."""

import re
from decimal import Decimal
from typing import Any

from feedscout.filters.patterns import MAX_LENGTH
from feedscout.importing import queries
from feedscout.importing.fields import flag, listed, mapping, number, text, texts
from feedscout.importing.filter_chain import (
    NO_SOURCE,
    FilterChain,
    TextKind,
    UntranslatableError,
    any_of,
    length_checked,
    literal,
    one_or_all,
    quoted,
)
from feedscout.importing.job import Job
from feedscout.model.watch import Step

Fields = dict[str, Any]

_REGEX = re.compile(r"/(.*)/([a-zA-Z]*)")
_XPATH = re.compile(r"xpath1?:|(?=/)")
_QUERY = re.compile(r"(json|jq|jqraw):")
_CONDITION_KEYS = ("field", "operator", "value")
_MAX_RULES = 300
_EPSILON = Decimal("0.000001")
"""Our bounds leave out the number itself."""


def put_rules(job: Job, sources: list[Fields], application: Fields, *, is_source: bool) -> None:
    """Gives the job its filters. `sources` are the watch and its tags, whose rules add up."""

    def rules(key: str) -> list[str]:
        lists = [listed(source.get(key)) for source in sources] + [listed(application.get(f"global_{key}"))]
        if sum(map(len, lists)) > _MAX_RULES:
            chain.leave_out(key, f"it has over {_MAX_RULES} rules")
            return []
        return list(dict.fromkeys(rule for each in lists for rule in texts(each)))

    chain, watch = FilterChain(job, TextKind.TEXT), sources[0]
    includes = rules("include_filters") or rules("css_filter")
    # A selector would read JSON or plain text as HTML, and fail on a PDF.
    if chain.text_kind is TextKind.TEXT and not any(map(_QUERY.match, includes)):
        _remove(chain, rules("subtractive_selectors"))
    if includes:
        with chain.or_left_out("its selection"):
            _include(chain, includes, is_source=is_source)
    if is_source:
        chain.text_kind = TextKind.SOURCE if chain.text_kind is TextKind.TEXT else chain.text_kind
        job.note(NO_SOURCE)
    chain.drop("a text to ignore", [_pattern(rule) for rule in rules("ignore_text")])
    if phrases := rules("extract_lines_containing"):
        with chain.or_left_out("extract_lines_containing"):
            chain.keep([f"(?i){literal(phrase)}" for phrase in phrases])
    if extracts := rules("extract_text"):
        with chain.or_left_out("extract_text"):
            patterns = [chain.checked_pattern(_pattern(rule)) for rule in extracts]
            chain.add({"extract": patterns[0] if len(patterns) == 1 else any_of(patterns)})
            chain.text_kind = TextKind.RAW
    for key, name in (("remove_duplicate_lines", "unique"), ("sort_text_alphabetically", "sort")):
        chain.steps += [name] if flag(watch.get(key)) else []
    _put_conditions(chain, rules("trigger_text"), rules("text_should_not_be_present"), watch)
    chain.finish()


def _pattern(rule: str) -> str:
    found = _REGEX.fullmatch(rule)
    return f"(?{found[2].lower().replace('g', '') or 'i'}){found[1]}" if found else f"(?i){literal(rule)}"


def _path(rule: str) -> str | None:
    return rule[found.end() :].strip() if (found := _XPATH.match(rule)) else None


def _selector(rule: str) -> str:
    return queries.css_of(path) if (path := _path(length_checked(rule))) else rule


def _remove(chain: FilterChain, rules: list[str]) -> None:
    start = len(chain.steps)
    for rule in rules:
        with chain.or_left_out("a selector to remove"):
            chain.add({"remove": queries.with_rows(_selector(rule))})
    joined = ", ".join(mapping(step)["remove"] for step in chain.steps[start:])
    if 0 < len(joined) <= MAX_LENGTH:
        chain.steps[start:] = [{"remove": joined}]


def _include(chain: FilterChain, rules: list[str], *, is_source: bool) -> None:
    """Adds the selectors or queries: all or none, since some of them alone would watch less."""
    length_checked("".join(rules))
    paths = [path for rule in rules if (path := _path(rule))]
    if any(map(_QUERY.match, rules)):
        chain.text_kind = TextKind.JSON
        chain.add({"json": " | ".join(_query(chain, rule) for rule in rules)})
        return
    if len(paths) == len(rules):
        steps: list[Step] = [{"xpath": " | ".join(map(queries.path_with_rows, paths))}]
    else:
        steps = queries.css_steps(", ".join(map(_selector, rules)))
    has_no_text = is_source and all(map(queries.is_textless, rules))
    is_text = any(map(queries.gives_text, paths))
    chain.select(steps, TextKind.RAW if is_text else chain.text_kind, has_no_text=has_no_text)


def _query(chain: FilterChain, rule: str) -> str:
    if not (kind := _QUERY.match(rule)):
        raise UntranslatableError("it mixes JSON queries and selectors")
    query = rule[kind.end() :].strip()
    if kind[1] == "json":
        return query if query.startswith("$") else f"${'' if query.startswith(('[', '.')) else '.'}{query}"
    path, is_whole = queries.jsonpath_of(query)
    if not is_whole:
        chain.leave_out("the end of a jq query", f"only its start is understood, and that was kept as {quoted(path)}")
    return path


def _put_conditions(chain: FilterChain, wanted: list[str], unwanted: list[str], watch: Fields) -> None:
    if wanted:
        with chain.or_left_out("trigger_text"):  # any one of them lets a change pass, so it is all or none
            patterns = [chain.line_pattern(_pattern(rule)) for rule in wanted]
            is_plain = not any(map(_REGEX.fullmatch, wanted)) and chain.text_kind is not TextKind.JSON
            chain.add({"if_contains": one_or_all(wanted) if is_plain else {"pattern": one_or_all(patterns)}})
    is_wider = chain.is_wider
    phrases = [rule for rule in unwanted if not _REGEX.fullmatch(rule)]
    tests = [one_or_all(phrases)] if phrases else []
    for test in [*tests, *({"pattern": _pattern(rule)} for rule in unwanted if rule not in phrases)]:
        with chain.or_left_out("a text that should not be present"):
            chain.add(_lacking(test, is_wider=is_wider))
    given = ([text(mapping(row).get(key)) for key in _CONDITION_KEYS] for row in listed(watch.get("conditions")))
    rows = [row for row in given if "" not in row and "None" not in row]
    if len(rows) > 1 and text(watch.get("conditions_match_logic")).upper() == "ANY":
        chain.leave_out("each condition", "any one of them was enough, and here all must hold")
        return
    for subject, operator, value in rows:
        with chain.or_left_out("a condition"):
            chain.add(_condition(chain, subject, operator, value, is_wider))


def _lacking(test: object, *, is_wider: bool) -> Step:
    if is_wider:
        raise UntranslatableError("the watch reads more of the page, where the text could stand for good")
    return {"if_lacks": test}


def _condition(chain: FilterChain, subject: str, operator: str, value: str, is_wider: bool) -> Step:
    bound = number(value)
    if subject == "extracted_number" and operator in (">", ">=", "<", "<=") and bound is not None:
        slack = _EPSILON if operator.endswith("=") else 0
        return {"if_above": f"{bound - slack:f}"} if ">" in operator else {"if_below": f"{bound + slack:f}"}
    if subject == "page_filtered_text" and operator in ("in", "contains_regex"):
        return {"if_contains": {"pattern": chain.line_pattern(f"(?i){literal(value) if operator == 'in' else value}")}}
    if subject == "page_filtered_text" and operator in ("!in", "!contains_regex"):
        return _lacking({"pattern": literal(value) if operator == "!in" else value}, is_wider=is_wider)
    raise UntranslatableError(f"no filter says {quoted(f'{subject} {operator}')}")
