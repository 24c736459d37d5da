"""The part of jq that JSONPath can say: paths, and `select` with one comparison."""

import json
import re

from feedscout.importing.chain import LostError, short

_STRING = r'"[^"\\]*"'
_STEP = re.compile(
    rf"(?:\.(?P<name>[A-Za-z_]\w*)|\.(?P<quoted>{_STRING})|\.?\[\s*(?:(?P<key>{_STRING})|(?P<index>-?\d+|-?\d*:-?\d*|))\s*\])\??"
)
_SELECT = re.compile(
    rf"select\(\s*((?:\.[A-Za-z_]\w*)+)\s*(==|!=|<=|>=|<|>)\s*({_STRING}|-?\d+(?:\.\d+)?|true|false)\s*\)"
)


def jsonpath_of(query: str) -> tuple[str, bool]:
    """The query for as many stages as are understood, and whether that is all. Raises LostError if none is.

    A later stage can only work on what the earlier ones gave, so stopping early watches more.
    """
    if re.search(r"\bas\b|\$|#", re.sub(_STRING, "", short(query))):
        raise LostError("of jq, only paths and `select` are understood")
    path, stages = "$", re.findall(rf'(?:{_STRING}|\|=|[^|"])+', query)
    for stage in map(str.strip, stages):
        if (select := _SELECT.fullmatch(stage)) and path.endswith("[*]"):
            path = f"{path[:-3]}[?@{select[1]} {select[2]} {select[3]}]"
        elif (steps := _steps(stage, is_sliced=bool(re.search(r":-?\d*\]$", path)))) is not None:
            path += steps
        elif path == "$":
            raise LostError("of jq, only paths and `select` are understood")
        else:
            return path, False
    return path, True


def _steps(stage: str, *, is_sliced: bool) -> str | None:
    if stage == ".":
        return ""
    found = list(_STEP.finditer(stage))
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
