"""Translates other tools' CSS selectors, XPath and jq queries into the dialects that our filters read."""

import json
import re

from feedscout.importing.filter_chain import UntranslatableError, length_checked, literal, quoted
from feedscout.model.watch import Step

_NAME = r"[A-Za-z_][\w-]*"
_STRING = r"""(?:"[^"\\]*"|'[^'\\]*')"""
_CONTAINS = re.compile(rf"([^,]+?):(?:-soup-)?contains\(\s*(?:({_STRING})|({_NAME}))\s*\)")
_ROW_CHILD = re.compile(r"(?<!tbody)(?<!thead)(?<!tfoot)(?<!\s)\s*>\s*(?=tr(?![\w-]))")
_ROW_STEP = re.compile(r"(/(?:table|(\*))(?:\[[^\[\]]*\])*)/(?=tr(?![\w-]))")
_XPATH_STEP = re.compile(rf"(//?)({_NAME}|\*)((?:\[[^\[\]]*\])*)")
_PREDICATES = {
    rf"@({_NAME})\s*=\s*({_STRING})": "[{}={}]",
    rf"@({_NAME})": "[{}]",
    rf"contains\(\s*@({_NAME})\s*,\s*({_STRING})\s*\)": "[{}*={}]",
    rf"starts-with\(\s*@({_NAME})\s*,\s*({_STRING})\s*\)": "[{}^={}]",
}
_TEXTLESS = re.compile(r"(?:^|[\s>+~/])(?:meta|img|link|input|source|iframe)(?:[.#:][\w()-]+|\[[^\]]*\])*$")
_GIVES_TEXT = re.compile(r"(?:/text\(\)|/@[\w:*-]+)\)?(?:\[[^\[\]]*\])*$|^[a-z-]+\(")

_JQ_STRING = r'"[^"\\]*"'
_JQ_STEP = re.compile(
    rf"(?:\.(?P<name>[A-Za-z_]\w*)|\.(?P<quoted>{_JQ_STRING})|\.?\[\s*(?:(?P<key>{_JQ_STRING})|(?P<index>-?\d+|-?\d*:-?\d*|))\s*\])\??"
)
_JQ_SELECT = re.compile(
    rf"select\(\s*((?:\.[A-Za-z_]\w*)+)\s*(==|!=|<=|>=|<|>)\s*({_JQ_STRING}|-?\d+(?:\.\d+)?|true|false)\s*\)"
)


def css_steps(selector: str) -> list[Step]:
    if not (found := _CONTAINS.fullmatch(selector)):
        return [{"css": with_rows(selector)}]
    phrase = found[3] or found[2][1:-1]
    quote = "'" if '"' in phrase else '"'
    pattern = literal(phrase).replace(" ", r"\s+")
    return [{"css": with_rows(found[1])}, {"xpath": f"/selection/*[re:test(string(), {quote}{pattern}{quote}, 'i')]"}]


def with_rows(selector: str) -> str:
    """Makes a selector find a table's rows in a `tbody` too, where a browser puts them and lxml does not."""
    in_body = _ROW_CHILD.sub(" > tbody > ", selector)
    return selector if in_body == selector else f"{selector}, {in_body}"


def path_with_rows(path: str) -> str:
    in_body = _ROW_STEP.sub(r"\1/tbody/", path)
    if not any(step[2] for step in _ROW_STEP.finditer(path)):
        return in_body
    return f"{path} | {in_body}" if path.startswith(("/", "(")) else path  # the star may be a tbody itself


def is_textless(selector: str) -> bool:
    """Whether it ends in an element, such as `img`, whose content is all in its attributes."""
    return bool(_TEXTLESS.search(selector))


def gives_text(path: str) -> bool:
    return bool(_GIVES_TEXT.search(path)) and not path.startswith("id(")


def css_of(path: str) -> str:
    """The CSS for an XPath of names and tests of attributes. Raises UntranslatableError for any other."""
    selectors = []
    for branch in map(str.strip, path.split("|")):
        steps = list(_XPATH_STEP.finditer(branch))
        if not steps or "".join(step[0] for step in steps) != branch:
            raise UntranslatableError(f"CSS cannot say {quoted(path)}")
        parts = [(" " if step[1] == "//" else " > ") + step[2] + _tests(step[2], step[3], path) for step in steps]
        selectors.append("".join(parts).removeprefix(" >").strip())
    return with_rows(", ".join(selectors))


def _tests(name: str, predicates: str, path: str) -> str:
    tests = ""
    for predicate in map(str.strip, re.findall(r"\[([^\]]*)\]", predicates)):
        found = ((re.fullmatch(pattern, predicate), form) for pattern, form in _PREDICATES.items())
        if test := next((form.format(*match.groups()) for match, form in found if match), None):
            tests += test
        elif predicate.isdecimal() and not tests:
            tests += f":nth-{'child' if name == '*' else 'of-type'}({predicate})"
        else:
            raise UntranslatableError(f"CSS cannot say {quoted(path)}")
    return tests


def path_of(selector: str) -> str:
    """The XPath for a selector of names alone. The css filter reads XML as HTML, where a `link` has no text."""
    name = rf"(?:{_NAME}\|)?{_NAME}"
    branches = [branch.strip() for branch in selector.split(",")]
    if not all(re.fullmatch(rf"{name}(?:(?:\s*>\s*|\s+){name})*", branch) for branch in branches):
        raise UntranslatableError(f"XML takes an xpath filter, and {quoted(selector)} is more than names")
    paths = (re.sub(r"\s+", "//", re.sub(r"\s*>\s*", "/", branch)).replace("|", ":") for branch in branches)
    return " | ".join(f"//{path}" for path in paths)


def jsonpath_of(query: str) -> tuple[str, bool]:
    """The JSONPath for as many stages of a jq query as are understood, and whether that is all of them.

    Paths are understood, and `select` with one comparison. A later stage can only work on what the earlier ones gave,
    so stopping early watches more. Raises UntranslatableError if no stage is understood.
    """
    if re.search(r"\bas\b|\$|#", re.sub(_JQ_STRING, "", length_checked(query))):
        raise UntranslatableError("of jq, only paths and `select` are understood")
    path, stages = "$", re.findall(rf'(?:{_JQ_STRING}|\|=|[^|"])+', query)
    for stage in map(str.strip, stages):
        if (select := _JQ_SELECT.fullmatch(stage)) and path.endswith("[*]"):
            path = f"{path[:-3]}[?@{select[1]} {select[2]} {select[3]}]"
        elif (steps := _jq_steps(stage, is_sliced=bool(re.search(r":-?\d*\]$", path)))) is not None:
            path += steps
        elif path == "$":
            raise UntranslatableError("of jq, only paths and `select` are understood")
        else:
            return path, False
    return path, True


def _jq_steps(stage: str, *, is_sliced: bool) -> str | None:
    if stage == ".":
        return ""
    found = list(_JQ_STEP.finditer(stage))
    if not stage.startswith(".") or "".join(step[0] for step in found) != stage:
        return None
    path = ""
    for step in found:
        if is_sliced:  # jq's slice is one list, and JSONPath's is each of its items
            if step["index"] != "":
                return None
        elif step["name"]:
            path += f".{step['name']}"
        elif key := step["quoted"] or step["key"]:
            path += f"[{json.dumps(key[1:-1], ensure_ascii=False)}]"
        else:
            path += f"[{step['index'] or '*'}]"
        is_sliced = ":" in (step["index"] or "")
    return path
