"""The page that lists a user's secrets, and takes their values. It never sends one back, even after an error."""

from contextlib import suppress
from http import HTTPStatus

from werkzeug import Response

from feedscout.admin.pages.rendering import page
from feedscout.admin.routing import Request, Routes
from feedscout.errors import InputError, MissingError
from feedscout.service.secret_uses import add_secret, give_value, listed_secrets, resume_complete

routes = Routes(
    "session",
    {
        "secret-saved": "The secret is saved.",
        "secret-resumed": "The secret is saved, and {} resumed.",
        "secret-still-lacking": "The secret is saved. Still paused for want of another: {}.",
        "secret-removed": "The secret is removed.",
    },
)


@routes.on("GET", "/secrets")
def show_secrets(request: Request) -> Response:
    return _secrets_page(request)


@routes.on("POST", "/secrets")
def add(request: Request) -> Response:
    try:
        add_secret(request.member, request.fields["name"], request.fields["value"])
    except InputError as error:
        return _secrets_page(request, error)
    return request.redirect("secrets", done="secret-saved")


@routes.on("POST", "/secrets/value")
def set_value(request: Request) -> Response:
    try:
        ids = give_value(request.member, request.fields["name"], request.fields["value"])
        resumed, waiting = resume_complete(request.member, ids) if request.fields["resume"] else (0, 0)
    except InputError as error:
        return _secrets_page(request, error, request.fields["name"])
    done = "secret-still-lacking" if waiting else "secret-resumed" if resumed else "secret-saved"
    return request.redirect("secrets", done=done, n=waiting or resumed or None)


@routes.on("POST", "/secrets/remove")
def remove(request: Request) -> Response:
    try:
        with suppress(MissingError):  # the button was pressed twice
            request.member.account.secrets.remove(request.fields["name"])
    except InputError as error:
        return _secrets_page(request, error, request.fields["name"])
    return request.redirect("secrets", done="secret-removed")


def _secrets_page(request: Request, error: InputError | None = None, about: str = "") -> Response:
    """The `error` is `about` the secret of that name, or else about a new one."""
    status = HTTPStatus.UNPROCESSABLE_ENTITY if error else HTTPStatus.OK
    return page(request, "secrets.html", status, secrets=listed_secrets(request.member), error=error, about=about)
