"""A site with a sign-in form, on top of a loopback site."""

import secrets
from http.cookies import SimpleCookie
from urllib.parse import parse_qsl

PASSWORD = "marker-Pa55word-7431"
FORM = (
    '<title>Members</title><h1>Sign in</h1><form method="post" action="/login">'
    '<input type="hidden" name="csrf" value="{token}"><input name="user"><input type="password" name="pass">'
    "<button>Go</button></form>"
)


def cookie(handler, name):
    found = SimpleCookie(handler.headers["Cookie"] or "").get(name)
    return found and found.value


def posted(handler):
    return dict(parse_qsl(handler.server.requests[-1].body.decode()))


class Members:
    def __init__(self, site, wrong_status=200):
        self.site, self.wrong_status = site, wrong_status
        self.accounts = {"demo": PASSWORD}
        self.sessions, self.issued, self._tokens = {}, [], {}
        site.routes["/login"] = self._login

    def login(self, username="demo", password=PASSWORD, **options):
        return {"form": {"url": "/login", "username": username, "password": password, **options}}

    @property
    def posts(self):
        return sum(request.method == "POST" for request in self.site.requests)

    def sign_out(self):
        self.sessions.clear()

    def protect(self, *paths, otherwise=None):
        """Puts what the site serves there now behind the login."""
        for path in paths:
            self.site.routes[path] = self._guarded(self.site.routes[path], otherwise or self.send_away)

    def page(self, content, path="/page", otherwise=None):
        self.site.page(content, path)
        self.protect(path, otherwise=otherwise)

    def send_away(self, handler):
        handler.reply("", 302, location=f"/login?next={handler.path}")
        self.site.routes[f"/login?next={handler.path}"] = self._login

    def show_form(self, handler, status=200):
        visitor, token = secrets.token_hex(8), secrets.token_hex(8)
        self._tokens[visitor] = token
        handler.reply(FORM.format(token=token), status, set_cookie=f"pre={visitor}; Path=/")

    def admit(self, handler, user):
        self.issued.append(f"s1d{secrets.token_hex(12)}")
        self.sessions[self.issued[-1]] = user
        handler.reply("", 303, location="/page", set_cookie=f"sid={self.issued[-1]}; Path=/; HttpOnly")

    def _guarded(self, answer, otherwise):
        return lambda handler: (answer if cookie(handler, "sid") in self.sessions else otherwise)(handler)

    def _login(self, handler):
        if handler.command == "GET":
            return self.show_form(handler)
        sent = posted(handler)
        is_genuine = sent.get("csrf") == self._tokens.pop(cookie(handler, "pre"), "")
        if is_genuine and self.accounts.get(sent.get("user"), "") == sent.get("pass"):
            return self.admit(handler, sent["user"])
        return self.show_form(handler, self.wrong_status)
