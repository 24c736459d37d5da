"""Translates the fetch backend, delay and browser steps of a changedetection.io watch."""

import re
from typing import NamedTuple

from feedscout.errors import InputError
from feedscout.importing.browser_plan import NO_SCRIPTS, BrowserPlan, RenderStep, css_in, css_string, element_of
from feedscout.importing.changedetection_filters import Fields
from feedscout.importing.fields import NO_TEMPLATES, TEMPLATE, flag, is_set, listed, mapping, text
from feedscout.importing.filter_chain import UntranslatableError
from feedscout.importing.job import Job
from feedscout.model.credentials import SecretText
from feedscout.model.step_secrets import replace_step_secrets
from feedscout.text.sign_in_words import USER_NAME

_MAX_READ = 500
_KEYS = {"press enter": "Enter", "press page up": "PageUp", "press page down": "PageDown"}
_WITH_A_VALUE = {"enter text in field": "fill", "select by option text": "select", "select by label": "select"}
_NO_COUNTERPART = {
    "execute js": ("Execute JS", NO_SCRIPTS),
    "click x y": ("Click X,Y", "a step clicks an element, so give it a selector or a text"),
    "make all child elements visible": ("Make all child elements visible", "a click step may open them"),
}
_CHECKED = ":is(:checked, [aria-checked=true], label:has(:checked))"
_LIKE_A_PASSWORD = re.compile(r"(?=.*[a-z])(?=.*\d)(?=.*[A-Z!#$%&*?])[^\s@]{8,200}")


class _Step(NamedTuple):
    place: str
    operation: str
    """In lower-case words, by which changedetection.io finds it too."""
    selector: str
    value: str


def put_render(job: Job, watch: Fields, tags: list[Fields], application: Fields) -> list[str]:
    """Gives a watch that used a browser its `render`, and returns the selectors that its steps removed.

    Raises InputError if the watch would follow another page than it did.
    """
    steps, backend = _steps_of(watch), text(watch.get("fetch_backend")).strip()
    backend = text(application.get("fetch_backend")).strip() if backend in ("", "system") else backend
    is_plain = backend in ("", "html_requests") or job.document["url"].lower().endswith(".pdf")
    if is_plain and not steps and text(watch.get("processor")) != "image_ssim_diff":
        return []
    if backend.startswith("extra_browser_"):
        job.note("its remote browser was left out: feedscout renders with its own")
    plan, removed, address = BrowserPlan(job), list[str](), job.document["url"]
    if is_set(watch.get("webdriver_js_execute_code")):
        plan.leave_out("its JavaScript", NO_SCRIPTS)
    for step in steps:
        if TEMPLATE.search(step.selector + step.value) and step.operation not in _NO_COUNTERPART:
            raise InputError(f"{step.place} {NO_TEMPLATES}")
        if step.operation in _NO_COUNTERPART:
            name, why = _NO_COUNTERPART[step.operation]
            plan.leave_out(f"{step.place} ({name})", why)
        elif step.operation in ("goto site", "goto url"):
            _go_to(plan, step, address if step.operation == "goto site" else step.value)
            removed.clear()
        elif step.operation == "remove elements":
            with plan.or_left_out(step.place):
                removed.append(_to_remove(step))
        else:
            with plan.or_left_out(step.place):
                _add(plan, step)
    if delay := watch.get("webdriver_delay") or application.get("webdriver_delay"):
        with plan.or_left_out("its delay"):
            plan.pause(delay)
    plan.steps = _with_secrets(plan.steps)
    plan.finish(screenshot=any(flag(each.get("notification_screenshot")) for each in (watch, *tags, application)))
    return removed


def _steps_of(watch: Fields) -> list[_Step]:
    """Without the editor's empty rows and its first, "Goto site"."""
    steps: list[_Step] = []
    for number, given in enumerate(map(mapping, listed(watch.get("browser_steps"))[:_MAX_READ]), start=1):
        operation = " ".join(re.findall(r"[a-z0-9]+", text(given.get("operation")).lower()))
        if operation not in ("", "choose one") and (steps or operation != "goto site"):
            selector, value = text(given.get("selector")), text(given.get("optional_value"))
            steps.append(_Step(f"browser step {number}", operation, selector, value))
    return steps


def _add(plan: BrowserPlan, step: _Step) -> None:
    """Raises UntranslatableError."""
    match step.operation:
        case "click element" | "click element if exists":
            optional = {"optional": True} if step.operation.endswith("exists") else {}
            plan.add("click", **element_of(step.selector), **optional)
        case "click element containing text" | "click element containing text if exists":
            plan.add("click", text=step.value, optional=True)  # there, neither fails without one
        case operation if operation in _WITH_A_VALUE:
            plan.add(_WITH_A_VALUE[operation], **element_of(step.selector), value=step.value)
        case operation if operation in _KEYS:
            plan.add("press", key=_KEYS[operation])
        case "check checkbox" | "uncheck checkbox":
            _set_checkbox(plan, step)
        case "scroll down":
            plan.scroll()
        case "wait for seconds":
            plan.pause(step.value.strip() or 1)
        case "wait for text" | "wait for text in element":
            css = step.operation.endswith("element") and step.value.strip() and css_in(element_of(step.selector))
            within = css and {"selector": f":is({css}):has-text({css_string(step.value)})"}
            plan.add("wait", **(within or {"text": step.value}))
        case _:
            raise UntranslatableError("its operation is unknown")


def _set_checkbox(plan: BrowserPlan, step: _Step) -> None:
    """Clicks the box only if it is in the other state. The wait before that fails the check if there is no box."""
    element = element_of(step.selector)
    if css := css_in(element):
        other_state = f":not({_CHECKED})" if step.operation == "check checkbox" else _CHECKED
        plan.add("wait", **element)
        plan.add("click", selector=f":is({css}){other_state}", optional=True)
    else:
        plan.add("click", **element)
        plan.job.note(f"{step.place} clicks its checkbox whatever its state, so preview the watch")


def _to_remove(step: _Step) -> str:
    if (selector := element_of(step.selector).get("selector")) is None:
        raise UntranslatableError("a filter cannot remove an element by its text")
    return selector.replace("xpath=", "xpath:", 1) if selector.startswith("xpath=") else selector


def _go_to(plan: BrowserPlan, step: _Step, address: str) -> None:
    """A watch has one address, so the last is taken. That is right if the steps before it only waited or signed in."""
    job, earlier = plan.job, plan.job.document["url"]
    if not address.strip():
        return
    actions = [each for each in _with_secrets(plan.steps) if not each.keys() & {"wait", "scroll"}]
    typed = [each["fill"]["value"] for each in actions if "fill" in each]
    signs_in = [isinstance(value, SecretText) for value in typed] == [False, True] and "login" not in job.document
    if signs_in and not any("select" in each for each in actions):
        job.document["login"] = {"form": {"url": earlier, "username": typed[0], "password": typed[1]}}
        job.note(f"the steps before {step.place} became a form login, so preview the watch")
    elif not all(each.get("click", {}).get("optional") and _CHECKED not in str(each) for each in actions):
        raise InputError(
            f"{step.place} opens an address after other steps, and a watch reads one page; add the watch with that "
            "address, and a login or cookie for what the steps before it did"
        )
    elif actions:
        plan.leave_out(f"each optional click before {step.place}", "they were made on another page")
    plan.steps.clear()
    try:
        job.put_address(address)
    except InputError:
        raise InputError(f"{step.place} opens something that is not a web address") from None
    if job.document["url"] != earlier:
        job.note(f"it watches the address that {step.place} opened")


def _with_secrets(steps: list[RenderStep]) -> list[RenderStep]:
    """Marks the passwords. A recorded selector often says nothing of its field, so the value and the order count."""
    marked, follows_a_name = [], False
    for step in steps:
        if fill := step.get("fill"):
            value = fill["value"]
            is_a_name = bool(USER_NAME.search(fill.get("selector") or fill["text"]) or "@" in value[1:])
            is_secret = bool(value) and (follows_a_name or (not is_a_name and _LIKE_A_PASSWORD.fullmatch(value)))
            marked.append({"fill": fill | {"value": SecretText(value) if is_secret else value}})
            follows_a_name = is_a_name and not is_secret
        else:
            marked.append(step)
    named = replace_step_secrets({"steps": marked}, lambda _place, _name, value: SecretText(value))
    return list(mapping(named)["steps"])
