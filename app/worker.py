"""The background processes: one adds videos, the other keeps the models loaded."""

import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from app.console import Console
from app.errors import USER_ERRORS, AppError, explain
from app.jobs import Job, Postponed, open_job
from app.project import Project
from db import jobs
from gpn.video.isolated import end_with_parent

_IDLE_SECONDS = 0.25
_RETRY_SECONDS = 30
_RESTART_SECONDS = 1


@contextmanager
def running_workers(project: Project) -> Iterator[None]:
    """Keep both workers alive for as long as the block lasts."""
    stopping = threading.Event()

    def supervise(loop: Callable[[Project], None]) -> None:
        while not stopping.is_set():
            context = multiprocessing.get_context("spawn")
            process = context.Process(target=_work, args=(loop, project.folder))
            process.start()
            while not stopping.wait(_RESTART_SECONDS) and process.is_alive():
                pass
            process.terminate()
            process.join(timeout=5)
            process.kill()

    loops = (_add_videos, _run_models)
    threads = [threading.Thread(target=supervise, args=(loop,)) for loop in loops]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stopping.set()
        for thread in threads:
            thread.join()


def _work(loop: Callable[[Project], None], folder: Path) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the server, which then ends us
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    if sys.platform != "win32":
        os.nice(10)  # reviewers come first
    threading.Thread(target=end_with_parent, daemon=True).start()
    try:
        loop(Project(folder))
    except USER_ERRORS as error:  # such as a full disk. The server starts it again.
        print(explain(error), file=sys.stderr)
        time.sleep(_RETRY_SECONDS)


def _run_next(project: Project, kind: str, work: Callable[[Job], str]) -> bool:
    """Run the oldest open job of this kind that no other process has; say whether there was one."""
    with project.db.read() as connection:
        waiting = jobs.unfinished(connection, kind)
    for row in waiting:
        try:
            message = Job(project, row.id).run(work)
        except AppError as error:
            message = str(error)
            if isinstance(error, Postponed):
                time.sleep(_RETRY_SECONDS)
        if message:
            print(message, file=sys.stderr)
            return True
    return False


def _add_videos(project: Project) -> None:
    from app.samples import add_with_samples
    from app.text_search import index_text

    while True:
        if not _run_next(project, "add", add_with_samples):
            # Indexing pauses too, so that reviewers get the lock.
            time.sleep(_IDLE_SECONDS / (3 if index_text(project) else 1))


def _run_models(project: Project) -> None:
    from app.evaluating import evaluation_job
    from app.model_service import ModelService
    from app.proposing import keep_reviewers_supplied, next_task, propose_all

    service, console = ModelService(project), Console()
    done_elsewhere: set[int] = set()

    def reporting(work: Callable[[Job], str]) -> Callable[[Job], str]:
        def run(job: Job) -> str:
            def report(activity: str, done: float, total: float) -> None:
                if activity.startswith("Downloading"):
                    console.report(activity, done, total)
                job.report(activity, done, total)

            service.report = report
            try:
                return work(job)
            finally:
                console.close()

        return run

    def requested() -> set[int]:
        with project.db.read() as connection:
            return {job.id for kind in on_request for job in jobs.unfinished(connection, kind)}

    def propose(job: Job) -> str:
        return propose_all(service, job, pause=lambda: bool(requested() - done_elsewhere))

    def train(job: Job) -> str:
        from app.fine_tuning import fine_tune

        return fine_tune(service, job, between_steps=partial(keep_reviewers_supplied, service))

    on_request: dict[str, Callable[[Job], str]] = {
        "train": train,
        "evaluate": partial(evaluation_job, service),
    }
    loaded, retry_at = False, 0.0
    while True:
        seen = requested()
        if any(_run_next(project, kind, reporting(work)) for kind, work in on_request.items()):
            continue
        done_elsewhere = seen
        if time.monotonic() >= retry_at and (not loaded or next_task(service)):
            try:
                Job(project, open_job(project, "propose")).run(reporting(propose))
                loaded = True
            except AppError as error:
                console.report(str(error), 0, 0)
                retry_at = time.monotonic() + _RETRY_SECONDS
        time.sleep(_IDLE_SECONDS)
