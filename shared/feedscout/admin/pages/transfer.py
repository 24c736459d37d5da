"""The page that imports watches, the report of an import, and the exports."""

import hmac
import secrets
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from http import HTTPStatus

from werkzeug import Response

from feedscout.admin.api_transfer import export_feeds, export_watches, files_in_form
from feedscout.admin.pages.rendering import page
from feedscout.admin.routing import MAX_BODY_BYTES, Request, Routes
from feedscout.errors import InputError
from feedscout.importing.export import shows_a_secret
from feedscout.service.import_reports import ImportedJob, ImportReport, ImportReports
from feedscout.service.summaries import summaries_of
from feedscout.service.transfer import ImportFile
from feedscout.service.user_imports import UserImports

_SHARED_BY = 4
"""A note that this many watches have is shown once, with the watches under it."""

routes = Routes("session")
routes.on("GET", "/export/watches.yaml")(export_watches)
routes.on("GET", "/export/feeds.opml")(export_feeds)


@dataclass(frozen=True)
class _Sections:
    """A report's jobs, each in one section. `shared` has them again, by note."""

    refused: list[ImportedJob]
    noted: list[ImportedJob]
    shared: dict[str, list[ImportedJob]]
    added: list[ImportedJob]
    known: list[ImportedJob]


def _sections(report: ImportReport) -> _Sections:
    refused = [job for job in report.jobs if job.outcome == "refused"]
    taken = [job for job in report.jobs if job.outcome != "refused"]
    by_note = defaultdict[str, list[ImportedJob]](list)
    for job in taken:
        for note in job.notes:
            by_note[note].append(job)
    shared = {note: jobs for note, jobs in by_note.items() if len(jobs) >= _SHARED_BY}
    taken = [replace(job, notes=tuple(note for note in job.notes if note not in shared)) for job in taken]
    added, known = ([job for job in taken if job.outcome == it and not job.notes] for it in ("added", "exists"))
    noted = sorted((job for job in taken if job.notes), key=lambda job: (not job.missing_secrets, job.outcome))
    return _Sections(refused, noted, shared, added, known)


@routes.on("GET", "/transfer")
def show_transfer(request: Request) -> Response:
    response = _form(request)
    response.headers["Cache-Control"] = "private, no-cache"  # with no-store, Back may come to an emptied form
    return response


def _form(request: Request, report: ImportReport | None = None, error: str | None = None) -> Response:
    """It never holds the pasted text, which may have secrets. Without scripts, a dry run opens in a new tab instead."""
    summaries = summaries_of(request.member.backend, request.member.user.name)
    return page(
        request,
        "transfer.html",
        HTTPStatus.UNPROCESSABLE_ENTITY if error else HTTPStatus.OK,
        attempt=secrets.token_hex(8),
        largest=MAX_BODY_BYTES,
        last_report=UserImports(request.member).reports.latest(),
        showing_secrets=[each.state.watch for each in summaries if each.state and shows_a_secret(each.state.watch)],
        is_dry_run=request.method == "POST" and request.fields["action"] != "import",
        error=error,
        report=report,
        sections=report and _sections(report),
    )


@routes.on("POST", "/transfer")
def import_files(request: Request) -> Response:
    imports, files = UserImports(request.member), files_in_form(request)
    name = _report_name(request, files)
    try:
        if not files:
            raise InputError("choose a file, or paste some addresses")
        if request.fields["action"] == "import":
            imports.run(files, name)
            return request.redirect("transfer", "reports", name)
        report = imports.dry_run(files)
    except InputError as error:
        return _form(request, error=str(error))
    if request.headers.get("Sec-Fetch-Mode") != "navigate":  # a script shows it in place, so that the files stay chosen
        return _form(request, report)
    imports.dry_runs.keep(name, report)
    return request.redirect("transfer", "dry-runs", name)


def _report_name(request: Request, files: Sequence[ImportFile]) -> str:
    """The same if one form is sent twice with the same files. It is keyed, since they may hold secrets."""
    attempt = request.fields["attempt"] or secrets.token_hex(8)
    digest = hmac.new(f"{request.session_key} {attempt}".encode(errors="replace"), digestmod="sha256")
    for file in files:
        digest.update(b"%d %b" % (len(file.data), file.data))
    return digest.hexdigest()[:16]


@routes.on("GET", "/transfer/reports/<name>")
def show_report(request: Request) -> Response:
    return _report(request, UserImports(request.member).reports)


@routes.on("GET", "/transfer/dry-runs/<name>")
def show_dry_run(request: Request) -> Response:
    return _report(request, UserImports(request.member).dry_runs)


def _report(request: Request, reports: ImportReports) -> Response:
    kept = reports.read(request.parameters["name"])
    saved = request.member.account.secrets.users() if kept.report.missing_secrets else {}
    lacking = [name for name in kept.report.missing_secrets if name not in saved]
    values = {"report": kept.report, "sections": _sections(kept.report), "made_at": kept.made_at, "lacking": lacking}
    return page(request, "import_report.html", HTTPStatus.OK, **values)
