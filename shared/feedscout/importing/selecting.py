"""Other tools' selectors and queries in feedscout's dialects."""

import re

from feedscout.importing.chain import LostError, quoted
from feedscout.importing.patterns import literal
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


def css_steps(selector: str) -> list[Step]:
    if not (found := _CONTAINS.fullmatch(selector)):
        return [{"css": with_rows(selector)}]
    phrase = found[3] or found[2][1:-1]
    quote = "'" if '"' in phrase else '"'
    pattern = literal(phrase).replace(" ", r"\s+")
    return [{"css": with_rows(found[1])}, {"xpath": f"/selection/*[re:test(string(), {quote}{pattern}{quote}, 'i')]"}]


def with_rows(selector: str) -> str:
    """lxml leaves a table's rows where they were written. A browser, and feedscout, put them in a `tbody`."""
    in_body = _ROW_CHILD.sub(" > tbody > ", selector)
    return selector if in_body == selector else f"{selector}, {in_body}"


def path_with_rows(path: str) -> str:
    in_body = _ROW_STEP.sub(r"\1/tbody/", path)
    if not any(step[2] for step in _ROW_STEP.finditer(path)):
        return in_body
    return f"{path} | {in_body}" if path.startswith(("/", "(")) else path  # the star may be a tbody itself


def is_textless(selector: str) -> bool:
    """It ends in an element that says all it says in its attributes."""
    return bool(_TEXTLESS.search(selector))


def gives_text(path: str) -> bool:
    return bool(_GIVES_TEXT.search(path)) and not path.startswith("id(")


def css_of(path: str) -> str:
    """For the paths that CSS can say: names, and tests of attributes. Raises LostError for any other."""
    selectors = []
    for branch in map(str.strip, path.split("|")):
        steps = list(_XPATH_STEP.finditer(branch))
        if not steps or "".join(step[0] for step in steps) != branch:
            raise LostError(f"CSS cannot say {quoted(path)}")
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
            raise LostError(f"CSS cannot say {quoted(path)}")
    return tests


def path_of(selector: str) -> str:
    """For a selector of names alone. The css filter reads XML as HTML, where a `link` has no text."""
    name = rf"(?:{_NAME}\|)?{_NAME}"
    branches = [branch.strip() for branch in selector.split(",")]
    if not all(re.fullmatch(rf"{name}(?:(?:\s*>\s*|\s+){name})*", branch) for branch in branches):
        raise LostError(f"XML takes an xpath filter, and {quoted(selector)} is more than names")
    paths = (re.sub(r"\s+", "//", re.sub(r"\s*>\s*", "/", branch)).replace("|", ":") for branch in branches)
    return " | ".join(f"//{path}" for path in paths)
