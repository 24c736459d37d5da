"""The page that proposes a rule from a change, and the forms that save and remove a watch's rules."""

from werkzeug import Response

from feedscout.admin.pages.rendering import page
from feedscout.admin.routing import Request, Routes
from feedscout.service.feedback import checked_action

_NOTICES = {
    "taught": "The rule is saved, and applies from the next check.",
    "rule-removed": "The rule is removed.",
}

routes = Routes("session", _NOTICES)


@routes.on("GET", "/watches/<id>/rules/new")
def show_proposals(request: Request) -> Response:
    feedback, action = request.feedback(), checked_action(request.query["action"])
    proposals = feedback.propose(action, request.query["change"])
    return page(request, "rule.html", watch_id=request.watch.id, action=action, proposals=proposals)


@routes.on("POST", "/watches/<id>/rules")
def change_rules(request: Request) -> Response:
    feedback, form = request.feedback(), request.fields
    if form["action"] == "remove":
        feedback.remove(form["rule"])
    else:
        feedback.add(checked_action(form["action"]), form["change"])
    return request.redirect(
        "watches", request.watch.id, done="rule-removed" if form["action"] == "remove" else "taught"
    )
