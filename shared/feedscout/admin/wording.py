"""The core's messages name commands. Those who use the pages or the API have no command line."""

_SAVE = "give the value itself, or save it with PUT /api/secrets/NAME"
_INSTEAD = {
    "; see `feedscout secret list`": "",
    "`feedscout secret set NAME` saves one": _SAVE,
    "save it with `feedscout secret set NAME`, and write {secret: NAME} here": "saving the watch here puts it away",
    "; `feedscout show` says why": ", as it has never been valid",
    "; run `feedscout check`": "",
    ", or use `feedscout apply`": "",
    "; in YAML, quote a value that begins with #": "",
}


def for_the_web(message: str) -> str:
    for advice, instead in _INSTEAD.items():
        message = message.replace(advice, instead)
    return message
