"""The page that proposes a rule from a change, and the forms that save and remove a watch's rules."""

from contextlib import suppress

from werkzeug import Response

from feedscout.admin.pages.rendering import page
from feedscout.admin.routing import Request, Routes
from feedscout.errors import MissingError
from feedscout.service.feedback import checked_action

_NOTICES = {
    "taught": "The rule is saved, and applies from the next check.",
    "rule-removed": "The rule is removed.",
}
_INBOX = "inbox"

routes = Routes("session", _NOTICES)


@routes.on("GET", "/watches/<id>/rules/new")
def show_proposals(request: Request) -> Response:
    feedback, action = request.feedback(), checked_action(request.query["action"])
    proposals = feedback.propose(action, request.query["change"])
    back = _INBOX if request.query["back"] == _INBOX else ""
    return page(request, "rule.html", state=request.history().state, action=action, proposals=proposals, back=back)


@routes.on("POST", "/watches/<id>/rules")
def change_rules(request: Request) -> Response:
    feedback, form = request.feedback(), request.fields
    path = () if form["back"] == _INBOX else ("watches", request.watch.id)
    if form["action"] == "remove":
        with suppress(MissingError):  # a first click, or another tab, has removed it
            feedback.remove(form["rule"])
        return request.redirect(*path, done="rule-removed")
    feedback.add(checked_action(form["action"]), form["change"])
    return request.redirect(*path, done="taught")
