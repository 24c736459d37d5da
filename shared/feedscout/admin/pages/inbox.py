"""The home page: what has changed in all of a user's watches."""

from werkzeug import Response

from feedscout.admin.pages.watch_list import show_list
from feedscout.admin.routing import Request, Routes

routes = Routes("session")


@routes.on("GET", "/")
def show_inbox(request: Request) -> Response:
    return show_list(request)
