"""Adding videos to a project."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from functools import cache
from pathlib import Path

from app.adding import Outcome, add_file
from app.cluster import spread
from app.discovery import find_videos
from app.errors import AppError
from app.jobs import Job, open_job
from app.linking import link_waiting_pairs
from app.project import Project
from app.wording import count
from gpn.video.isolated import Preparer

_LINK_EVERY_SECONDS = 60


def request_add(project: Project, paths: Sequence[Path]) -> int:
    """Queue these files and folders; return the job."""
    # A file that is a link keeps the name by which the owner knows it.
    named = [path.expanduser() for path in paths]
    full = [
        path.resolve() if path.is_dir() else path.parent.resolve() / path.name for path in named
    ]
    for path in full:
        if not path.exists():
            raise AppError(f"There is no file or folder {path}.")
    return open_job(project, "add", {"paths": [project.stored_path(path) for path in full]})


def add_videos(job: Job) -> str:
    found = find_videos([job.project.folder / path for path in job.arguments["paths"]])
    if found.unreadable_folders and not found.names:
        raise found.unreadable_folders[0]
    if not found.names:
        raise AppError(f"No video files were found in {', '.join(job.arguments['paths'])}.")
    outcomes: Counter[Outcome] = Counter()

    paths, link_at = list(found.names), time.monotonic() + _LINK_EVERY_SECONDS

    def report(fraction: float) -> None:
        nonlocal link_at
        job.report("Adding videos", outcomes.total() + fraction, len(paths))
        if time.monotonic() > link_at:
            link_waiting_pairs(job.project, coming=paths[outcomes.total() :])
            link_at = time.monotonic() + _LINK_EVERY_SECONDS

    try:
        for outcome in _add_each(job, found.names, report):
            outcomes[outcome] += 1
    finally:
        link_waiting_pairs(job.project, coming=paths[outcomes.total() :])
    report(0)
    notes = {
        f"{outcomes['known']:,} already in the project.": outcomes["known"],
        f"{outcomes['failed']:,} could not be used.": outcomes["failed"],
        f"Passed over {count(found.other_files, 'other file')}.": found.other_files,
    } | {f"Could not read {error.filename}.": 1 for error in found.unreadable_folders}
    message = " ".join([f"Added {count(outcomes['added'], 'video')}.", *filter(notes.get, notes)])
    if outcomes["failed"] == outcomes.total():
        raise AppError(message)
    return message


def _add_each(
    job: Job, names: Mapping[Path, str], report: Callable[[float], None]
) -> Iterator[Outcome]:
    if job.project.settings.ray_address:
        steps = ((job.id, path, name) for path, name in names.items())
        for outcome in spread(job.project, _add_on_cluster, steps):
            yield outcome
            report(0)
        return
    with closing(Preparer()) as preparer:
        for path, name in names.items():
            report(0)
            yield add_file(job, preparer, path, name, report)


def _add_on_cluster(project: Project, job_id: int, path: Path, name: str) -> Outcome:
    return add_file(Job(project, job_id), _lasting_preparer(), path, name, lambda _: None)


_lasting_preparer = cache(Preparer)
