"""Running a job, in a worker or in a command: one process at a time, and resumably."""

import logging
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from filelock import FileLock, Timeout

from app.console import Console
from app.errors import USER_ERRORS, AppError, explain, is_full_disk, may_pass
from app.project import Project
from db import jobs
from gpn.files import remove_leftovers

_REPORT_SECONDS = 0.4
_MAX_UNFINISHED_RUNS = 3


class Cancelled(AppError):
    pass


class Postponed(AppError):
    """The job is still open, and can be tried again."""


class Job:
    def __init__(self, project: Project, job_id: int, console: Console | None = None) -> None:
        self.project = project
        self.id = job_id
        self.folder = project.scratch / f"job-{job_id}"  # kept until the job ends
        self.arguments: dict[str, Any] = {}
        self._console = console
        self._activity = ""
        self._began: dict[str, tuple[float, float]] = {}  # when each was first reported, how far
        self._reported_at = 0.0

    def report(self, activity: str, done: float = 0, total: float = 0) -> None:
        """Publish progress. Raises `Cancelled` once someone has cancelled the job."""
        if self._console:
            self._console.report(activity, done, total)
        now = time.monotonic()
        if activity == self._activity and now - self._reported_at < _REPORT_SECONDS:
            return
        self._activity, self._reported_at = activity, now
        since, done_then = self._began.setdefault(activity, (now, done))
        left = (total - done) * (now - since) / (done - done_then) if done > done_then else None
        if not self._change(message=activity, done=done, total=total, seconds_left=left):
            raise Cancelled("Cancelled.")

    def run(self, work: Callable[["Job"], str]) -> str | None:
        """Return the work's closing message, or None if another process has the job.

        An interrupted job stays open, so that the next run takes it up.
        """
        self.project.scratch.mkdir(exist_ok=True)
        lock = FileLock(self.folder.with_suffix(".lock"))
        try:
            lock.acquire(blocking=False)
        except Timeout:
            return None
        try:
            return self._run(work)
        finally:
            lock.release()
            if self._console:
                self._console.close()

    def keep_result(self, result: dict[str, Any]) -> None:
        self._change(result=result)

    def made_progress(self) -> None:
        """Say that a crash from here on is not a repeat of an earlier one."""
        self._change(unfinished_runs=0)

    def _run(self, work: Callable[["Job"], str]) -> str | None:
        with self.project.db.read() as connection:
            row = jobs.get(connection, self.id)
        if not self._change(unfinished_runs=row.unfinished_runs + 1):
            return None
        self.arguments = row.arguments
        if row.message != jobs.WAITING:  # an earlier run may have been killed
            remove_leftovers(self.project.folder)
        try:
            if row.unfinished_runs >= _MAX_UNFINISHED_RUNS:
                raise AppError("The worker keeps dying in this job. It may be out of memory.")
            message = work(self)
        except (KeyboardInterrupt, SystemExit):
            self._change(unfinished_runs=0, message="Interrupted; it goes on at the next start")
            raise
        except Exception as error:
            # The job stays open, so that it keeps its checkpoint.
            if is_full_disk(error) or (may_pass(error) and self.folder.exists()):
                with suppress(*USER_ERRORS):
                    self._change(unfinished_runs=0, message=explain(error))
                raise Postponed(explain(error)) from error
            if not isinstance(error, USER_ERRORS):
                logging.getLogger(__name__).exception("Job %s failed", self.id)
            message = explain(error) or type(error).__name__
            self._end("failed", message)
            raise AppError(message) from error
        self._end("done", message)
        return message

    def _end(self, state: str, message: str) -> None:
        self._change(state=state, message=message, seconds_left=None)
        shutil.rmtree(self.folder, ignore_errors=True)

    def _change(self, **values: Any) -> bool:
        with self.project.db.write() as connection:
            return jobs.change(connection, self.id, **values)


def open_job(project: Project, kind: str, arguments: dict[str, Any] | None = None) -> int:
    """Return the unfinished job with these arguments, or a new one."""
    arguments = arguments or {}
    with project.db.write() as connection:
        same = (job.id for job in jobs.unfinished(connection, kind) if job.arguments == arguments)
        return next(same, None) or jobs.create(connection, kind, arguments)


def cancel(project: Project, kind: str) -> None:
    with project.db.write() as connection:
        for job in jobs.unfinished(connection, kind):
            jobs.change(connection, job.id, state="cancelled", message="Cancelled.")
