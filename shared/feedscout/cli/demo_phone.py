"""The phone of `feedscout demo`: takes notifications as an ntfy server would, and shows them as a lock screen."""

import json
from collections import deque
from dataclasses import dataclass, field
from html import escape

_SHOWN = 6
_STYLE = """
body { font: 15px/1.35 system-ui, sans-serif; background: #234; color: #fff; max-width: 24em; margin: 1em auto }
h1 { font-size: 1em; font-weight: normal; text-align: center } h2 { font-size: 1em; margin: 0 }
article { background: #eef; color: #112; border-radius: 1em; padding: .7em 1em; margin: .5em; overflow-wrap: anywhere }
p { margin: .2em 0 0; white-space: pre-line }
"""


@dataclass(frozen=True)
class DemoPhone:
    notifications: deque[tuple[str, str]] = field(default_factory=lambda: deque(maxlen=_SHOWN))
    """The title and text of each, newest first."""

    def receive(self, body: bytes) -> None:
        sent = json.loads(body)
        self.notifications.appendleft((sent.get("title", ""), sent["message"]))

    def page(self) -> str:
        shown = (
            f"<article><h2>{escape(title)}</h2><p>{escape(text)}</article>" for title, text in [*self.notifications]
        )
        return (
            '<!doctype html><html lang="en"><meta name="viewport" content="width=device-width">'
            f'<meta http-equiv="refresh" content="2"><title>Demo phone</title><style>{_STYLE}</style>'
            f"<h1>What the channel “phone” was sent</h1>{''.join(shown)}</html>"
        )
