"""An app whose sign-in form and content are drawn by a script, on top of a loopback site."""

import json
import secrets

from tests.support.apps import JOBS, serve_app
from tests.support.members import PASSWORD, cookie

FORM = """<nav hidden><button>Log out</button></nav>
<h1>Sign in</h1><input type=search placeholder=Search><button>Find</button>
<div><input placeholder=Email><input type=password><button>Show</button><button id=go>Sign in</button></div>"""
SCRIPT = """
const root = document.querySelector("#root"), store = STORE;
const post = (path, body) => fetch(path, {method: "POST", body: JSON.stringify(body)});
const enter = async (sent) => {
  const reply = await post("/api/session", sent);
  if (!reply.ok) return;
  const { token } = await reply.json();
  if (store) store.setItem("auth", JSON.stringify({accessToken: token}));
  location.href = "/page";
};
const showForm = () => {
  root.innerHTML = FORM;
  const field = (selector) => root.querySelector(selector).value;
  root.querySelector("#go").onclick = () => enter({user: field("[placeholder=Email]"), pass: field("[type=password]")});
};
const showPage = async () => {
  const token = JSON.parse(store?.getItem("auth") ?? "{}").accessToken;
  const reply = await fetch(ADDRESS, {headers: token ? {Authorization: `Bearer ${token}`} : {}});
  if (!reply.ok) return void (SIGNED_OUT);
  const data = await reply.json();
  draw(data.jobs);
  root.innerHTML += `<p>Welcome aboard<p>Key ${data.echo} ${document.cookie}<p><button>Log out</button>`;
};
"""
SIGNED_OUT = {
    "route": 'history.pushState(0, "", "/#/login"), root.innerHTML = "<p>One moment, and we shall ask who you are"',
    "form": "showForm()",
    "error": 'root.innerHTML = "<h1>Vacancies</h1><p>Something went wrong<p><button>Log out</button>"',
}


class MemberApp:
    """`store` is where its script keeps the token. With none, the session is an HttpOnly cookie."""

    def __init__(self, site, store=None, signed_out="form", address='"/api/jobs"', sign_in="showForm();"):
        self.site, self.store = site, store
        self.jobs, self.tokens, self.issued, self.attempts = list(JOBS), set(), [], []
        self.expected = {"user": "demo", "pass": PASSWORD}
        parts = {"STORE": store or "null", "FORM": json.dumps(FORM), "SIGNED_OUT": SIGNED_OUT[signed_out]}
        script = SCRIPT
        for name, text in (parts | {"ADDRESS": address}).items():
            script = script.replace(name, text)
        self.script = script
        serve_app(site, script + "showPage();")
        serve_app(site, script + sign_in, path="/login")
        site.routes |= {"/api/session": self._session, "/api/jobs": self._jobs}

    def login(self, password=PASSWORD, **options):
        return {"form": {"url": "/login", "username": "demo", "password": password, **options}}

    def _session(self, handler):
        self.attempts.append(json.loads(self.site.requests[-1].body))
        if self.attempts[-1] != self.expected:
            return handler.reply("{}", 401, content_type="application/json")
        self.issued.append(token := f"t0k{secrets.token_hex(12)}")
        self.tokens.add(token)
        self.site.routes[f"/api/jobs?t={token}"] = self._jobs
        set_cookie = None if self.store else f"sid={token}; Path=/; HttpOnly"
        return handler.reply(json.dumps({"token": token}), content_type="application/json", set_cookie=set_cookie)

    def _jobs(self, handler):
        token = cookie(handler, "sid") or (handler.headers["Authorization"] or "").removeprefix("Bearer ")
        if token not in self.tokens:
            return handler.reply("{}", 401, content_type="application/json")
        jobs = [{"id": len(self.jobs) - place, "title": title} for place, title in enumerate(self.jobs)]
        return handler.reply(json.dumps({"jobs": jobs, "echo": token}), content_type="application/json")
