"""Runs a signed-in user's imports: within their quota, one at a time, and with the same report for a repeat."""

from collections.abc import Sequence

from feedscout.service.import_reports import ImportReport, ImportReports
from feedscout.service.member import Member
from feedscout.service.request_limits import import_lock
from feedscout.service.transfer import ImportFile, ImportPlan


class UserImports:
    def __init__(self, member: Member) -> None:
        self._member = member
        self.reports = ImportReports(member.backend, member.user.name)
        self.dry_runs = ImportReports(member.backend, member.user.name, of_dry_runs=True)

    def dry_run(self, files: Sequence[ImportFile]) -> ImportReport:
        return self._plan(files).report(dry_run=True)

    def run(self, files: Sequence[ImportFile], name: str | None = None) -> ImportReport:
        """Imports the files. With a `name`, the report is kept, and a repeat that adds nothing gives it again."""
        with import_lock(self._member.backend, self._member.user.name):
            plan = self._plan(files)
            if name and not plan.adds_anything and self.reports.has(name):
                return self.reports.read(name).report
            report = plan.report(dry_run=False)
            if name:  # first, since a save that runs out of time has still added the watches
                self.reports.keep(name, report)
            try:
                plan.save()
            except Exception:
                if name and not {watch.id for watch in plan.new} <= {*self._member.account.ids()}:
                    self.reports.discard(name)
                raise
            return report

    def _plan(self, files: Sequence[ImportFile]) -> ImportPlan:
        account = self._member.account
        return ImportPlan(account, files, room=max(self._member.user.quota - len(account.ids()), 0))
