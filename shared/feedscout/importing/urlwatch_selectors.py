"""The filters of urlwatch and webchanges that choose elements."""

import re
from typing import Any

from feedscout.importing.chain import Chain, LostError, short
from feedscout.importing.fields import flag, mapping, text, whole
from feedscout.importing.patterns import Form
from feedscout.importing.selecting import css_of, css_steps, gives_text, is_textless, path_of, path_with_rows, with_rows
from feedscout.model.watch import Step, name_of

_KEYS = {"css": "selector", "xpath": "path"} | {f"element_by_{key}": key for key in ("id", "class", "style", "tag")}
NAMES = tuple(_KEYS)
_ATTRIBUTES: Step = {"xpath": "//@*"}


def select(chain: Chain, name: str, options: dict[str, Any], *, is_source_kept: bool) -> None:
    """Raises LostError."""
    key = _KEYS[name]
    given = short(text(options.get(key, options.get(""))))
    given = given if key in ("class", "style") else given.strip()  # an attribute is compared with its spaces
    if not given:
        raise LostError(f"it has no {key}; in YAML, quote a value that begins with #")
    if chain.steps and chain.form not in (Form.SOURCE, Form.JSON):
        raise LostError("the filters before it leave no markup")
    if text(options.get("method")).strip().lower() == "xml":
        _in_xml(chain, given if name == "xpath" else path_of(given), options)
        return
    before, after, is_excluded = _exclusion(chain, name, given, text(options.get("exclude")).strip())
    # With elements that should have gone still there, the first five are other ones.
    places = _places(chain, options, are_known=is_excluded, are_paragraphs=name == "css" and _is_paragraph(given))
    if name == "xpath":
        is_fragment = any(name_of(step) in ("css", "xpath") for step in chain.steps)
        path = path_with_rows(re.sub(r"^/(?:html)?/body(?=/)", "/selection", given) if is_fragment else given)
        steps: list[Step] = [*before, {"xpath": f"({path}){places}" if places else path}, *after]
    else:
        steps = [*before, *css_steps(given if name == "css" else _selector(key, given)), *after]
        steps += [{"xpath": f"/selection/*{places}"}] if places else []
    has_no_text = is_source_kept and key in ("selector", "path", "tag") and is_textless(given)
    chain.add(*steps, *([_ATTRIBUTES] if has_no_text else []))
    chain.form = Form.OTHER if has_no_text else Form.RAW if name == "xpath" and gives_text(given) else Form.SOURCE


def _selector(key: str, value: str) -> str:
    if key == "tag":
        return value
    if key == "id" and re.fullmatch(r"[A-Za-z_][\w-]*", value):
        return f"#{value}"
    escaped = re.sub(r'["\\]', r"\\\g<0>", value)
    return f'[{key}="{escaped}"]'  # the whole attribute, as there, and not one class of several


def _is_paragraph(selector: str) -> bool:
    return bool(re.search(r"(?:^|[\s>+~,])p\s*(?:,|$)", selector))


def _in_xml(chain: Chain, path: str, options: dict[str, Any]) -> None:
    if excludes := bool(options.get("exclude")):
        chain.lose("exclude", "nothing can be removed from XML")
    places = _places(chain, options, are_known=not excludes)
    path = f"({path}){places}" if places else path
    namespaces = {prefix: text(uri) for prefix, uri in mapping(options.get("namespaces")).items()}
    chain.add({"xpath": {"path": path, "namespaces": namespaces} if namespaces else path})
    chain.form = Form.RAW if gives_text(path) else Form.OTHER


def _exclusion(chain: Chain, name: str, given: str, exclude: str) -> tuple[list[Step], list[Step], bool]:
    """The steps before the selector, those after it, and whether they do all that `exclude` did."""
    if not exclude:
        return [], [], True
    try:
        selector = css_of(short(exclude)) if name == "xpath" else with_rows(short(exclude))
        chain.add({"remove": selector})
        chain.steps.pop()
        # There, elements are chosen first. Removing first would change what `:nth-child` and `[2]` count.
        if not re.search(r"[:+~]" if name == "css" else r"::|\[(?!@|contains\(@)", given):
            return [{"remove": selector}], [], True
        if name == "xpath" and gives_text(given):
            raise LostError("the path gives text, from which no element can be removed")
    except LostError as error:
        chain.lose("exclude", error)
        return [], [], False
    # A chosen element may lie inside an excluded one.
    branches = re.findall(r"(?:\[[^\]]*\]|\([^)]*\)|[^,])+", selector)
    after = ", ".join([selector, *(f"{branch.strip()} *" for branch in branches)])
    return [], [{"remove": after}], name == "css"  # a path counts its places before this step


def _places(chain: Chain, options: dict[str, Any], *, are_known: bool, are_paragraphs: bool = False) -> str:
    """An XPath predicate for `skip` and `maxitems`."""
    if flag(options.get("sort")):
        chain.lose("the option sort", "only lines can be sorted")
    skip, most = whole(options.get("skip")), whole(options.get("maxitems"))
    if (skip or most) and not are_known:
        chain.lose("the count of skip and maxitems", "it depends on exclude")
        return ""
    # A browser makes an empty paragraph of each stray `</p>`, which would push the last wanted one out.
    last = "count(preceding-sibling::*[node()]) <" if are_paragraphs else "position() <="
    tests = [f"position() > {skip}"] * bool(skip) + [f"{last} {skip + most}"] * bool(most)
    return f"[{' and '.join(tests)}]" if tests else ""
