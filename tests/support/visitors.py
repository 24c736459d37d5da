"""Callers of the web app: a program with a token, and a person with a cookie and no scripts."""

import json
from dataclasses import dataclass
from functools import partial
from urllib.parse import urlencode

from selectolax.lexbor import LexborHTMLParser
from werkzeug.test import Client

from feedscout.admin.app import handle
from feedscout.service.access import LINK_LIFE, Access


@dataclass
class Answered:
    status: int
    headers: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def tree(self):
        return LexborHTMLParser(self.body)

    @property
    def text(self):
        return " ".join(self.tree.css_first("main").text(separator=" ").split())

    def texts(self, selector):
        return [" ".join(node.text().split()) for node in self.tree.css(selector)]

    def fields(self, form):
        """What a browser would send."""
        pairs = []
        for node in self.tree.css(f"{form} :is(input, textarea, select)[name]"):
            name, attributes = node.attributes["name"], node.attributes
            if node.tag == "select":
                option = node.css_first("[selected]") or node.css_first("option")
                pairs.append((name, option.attributes.get("value", option.text()) or ""))
            elif node.tag == "textarea":
                pairs.append((name, node.text().replace("\n", "\r\n")))
            elif attributes.get("type") not in ("checkbox", "radio"):
                pairs.append((name, (attributes.get("value") or "").replace("\n", "")))
            elif "checked" in attributes:
                pairs.append((name, attributes.get("value", "on") or ""))
        return pairs


class Stranger:
    def __init__(self, world, address="https://"):
        self.world, self.address, self.headers = world, address, {"Host": "admin.example"}

    def send(self, method, target, body=b"", **headers):
        headers = self.headers | {name.replace("_", "-"): value for name, value in headers.items()}
        client = Client(partial(handle, self.world, address=self.address), use_cookies=False)
        answer = client.open(target, method=method, headers=headers, data=body)
        return Answered(answer.status_code, dict(answer.headers), answer.data)


def access_with(world, name):
    access = Access(world.backend)
    if name != "default" and name not in [user.name for user in access.users()]:
        access.add_user(name)
    return access


class Program(Stranger):
    def __init__(self, world, name="default"):
        super().__init__(world)
        self.grant, self.token = access_with(world, name).issue(name, "token")
        self.headers["Authorization"] = f"Bearer {self.token}"

    def __call__(self, method, path, document=None, status=None):
        self.world.wait(seconds=1)
        answer = self.send(method, path, b"" if document is None else json.dumps(document).encode())
        assert answer.status == status if status else answer.status < 300, answer
        return answer.json if answer.body else None


class Person(Stranger):
    def __init__(self, world, name="default", address="https://"):
        super().__init__(world, address)
        self.key = access_with(world, name).issue(name, "link", life=LINK_LIFE)[1]
        self.cookie = self.send("GET", f"/sign-in?key={self.key}").headers["Set-Cookie"]
        self.headers["Cookie"] = self.cookie.partition(";")[0]
        self.csrf = self.open("/transfer").tree.css_first("[name=csrf]").attributes["value"]

    def open(self, path, status=200):
        answer = self.send("GET", path)
        assert answer.status == status, answer
        return answer

    def post(self, path, pairs=(), **fields):
        """Follows the redirect."""
        self.world.wait(seconds=1)
        given = [pair for pair in pairs if pair[0] not in fields]
        answer = self.send("POST", path, urlencode([("csrf", self.csrf), *given, *fields.items()], doseq=True).encode())
        return self.open(answer.headers["Location"]) if answer.status == 303 else answer

    def press(self, page, action, **changes):
        """A button of the editor."""
        return self.post(
            page.tree.css_first("#editor").attributes["action"], page.fields("#editor"), action=action, **changes
        )

    def pick(self, page, action, target):
        """Clicks the innermost element with these words, or the first match of the selector after `css:`."""
        frame = self.open(page.tree.css_first("#result").attributes["data-page"]).tree
        parts = [node for node in frame.css("[data-n]") if node.text().strip() == target]
        part = frame.css_first(target[4:]) if target.startswith("css:") else parts[-1]
        return self.press(page, action, pick=part.attributes["data-n"])
