"""Adding one file to a project."""

import itertools
import os
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Literal

from filelock import BaseFileLock, FileLock
from sqlalchemy import Connection

from app.jobs import Job
from app.project import Project, fingerprint_of
from app.video_names import without_ending
from db import clips, pairs, videos
from db.database import Record
from gpn.errors import VideoError
from gpn.files import atomic_path
from gpn.video.isolated import Preparer
from gpn.video.orders import Order, PreparedVideo

Outcome = Literal["added", "known", "failed"]
_MAX_BYTES = 200 * 10**9


def _lock(project: Project, what: str, name: str) -> BaseFileLock:
    """Two adders must not both take one file, or one content, for new."""
    return FileLock(project.scratch / f"adding-{what}-{zlib.crc32(os.fsencode(name)) % 256}.lock")


def add_file(
    job: Job, preparer: Preparer, path: Path, name: str, report: Callable[[float], None]
) -> Outcome:
    with _lock(job.project, "file", str(path)):
        return _add_alone(job, preparer, path, name, report)


def _add_alone(
    job: Job, preparer: Preparer, path: Path, name: str, report: Callable[[float], None]
) -> Outcome:
    project = job.project
    source = _printable(project.stored_path(path))
    with project.db.read() as connection:
        earlier = videos.find(connection, source=source)
    # Outside the write, which reviewers would wait for: a file with a new date is read whole.
    intact = earlier and earlier.state == "ready" and project.source_is_intact(earlier)
    with project.db.write() as connection:
        if earlier and intact:
            videos.change(connection, earlier.id, modified_ns=path.stat().st_mtime_ns)
            clips.set_error_of_video(connection, earlier.id, None)
            video_id = None
        elif earlier and earlier.state == "failed" and earlier.job_id == job.id:
            return "failed"
        else:
            if earlier and earlier.state != "ready":
                videos.forget(connection, earlier.id)
            elif (
                earlier and earlier.damaged and path.exists() and path.stat().st_size > earlier.size
            ):
                name = _retire(connection, earlier)
            free = _free_name(connection, _printable(name), _printable(path.parent.name))
            video_id = videos.create(
                connection, name=free, source=source, state="adding", job_id=job.id
            )
    job.made_progress()
    outcome: Outcome = "known"
    if video_id:
        outcome, video_id = _add_new(project, preparer, video_id, path, name, report)
    with project.db.read() as connection:
        video = videos.find(connection, id=video_id or (earlier and earlier.id))
    return _add_rest(job, preparer, video, report) if video and video.partial else outcome


def _retire(connection: Connection, part: Record) -> str:
    """A download has gone on. The longer file gets the name, and the pairs that wait for review."""
    pairs.wait_again(connection, [clip.id for clip in clips.of_video(connection, part.name)])
    note = "A longer copy of this file has taken its place."
    clips.set_error_of_video(connection, part.id, note)
    name = _free_name(connection, f"{without_ending(part.name)} (part){Path(part.name).suffix}", "")
    videos.change(connection, part.id, name=name, source=f"{part.source} (part)", error=note)
    return part.name


def _add_new(
    project: Project,
    preparer: Preparer,
    video_id: int,
    path: Path,
    name: str,
    report: Callable[[float], None],
) -> tuple[Outcome, int]:
    """Also return the video that the file is, which may be one that was there."""
    try:
        if _printable(str(path)) != str(path):
            raise VideoError("The file's name is not valid Unicode. Rename it.")
        identity = _identify(path)
        with _lock(project, "content", fingerprint := str(identity["fingerprint"])):
            if twin_id := _twin(project, video_id, path, name, identity):
                return "known", twin_id
            prepared = preparer.prepare(_order(project, path, fingerprint), report)
            _store(project, video_id, identity, prepared)
    except VideoError as error:
        with project.db.write() as connection:
            videos.change(connection, video_id, state="failed", error=str(error))
        return "failed", video_id
    except BaseException:
        with project.db.write() as connection:
            videos.forget(connection, video_id)
        raise
    return "added", video_id


def _add_rest(
    job: Job, preparer: Preparer, video: Record, report: Callable[[float], None]
) -> Outcome:
    """Finish a long video. Its first clip may have verdicts already, and stays whatever happens."""
    project = job.project
    with project.db.read() as connection:
        done_until = clips.of_video(connection, video.name)[0].end
    order = _order(project, project.folder / video.source, video.fingerprint, done_until)
    try:
        _store(
            project, video.id, {"fingerprint": video.fingerprint}, preparer.prepare(order, report)
        )
    except VideoError as error:
        with project.db.write() as connection:
            note = f"Only its first clip is used. {error}"
            videos.change(connection, video.id, error=note, job_id=job.id)
        return "failed"
    return "added"


def _order(project: Project, path: Path, fingerprint: str, done_until: float = 0) -> Order:
    copies = project.playable_copy(fingerprint), project.opening_copy(fingerprint)
    return Order(path, *copies, project.settings.cut_long_videos, done_until)


def _identify(path: Path) -> dict[str, int | str]:
    if not path.is_file():
        raise VideoError("This is not a regular file, or is a link to nothing.")
    try:
        status = path.stat()
        if status.st_size > _MAX_BYTES:
            raise VideoError(f"The file is larger than {_MAX_BYTES // 10**9} GB. Split it.")
        fingerprint = fingerprint_of.__wrapped__(path, status.st_mtime_ns)
    except OSError as error:
        raise VideoError(f"The file cannot be read: {error.strerror}.") from error
    return {"fingerprint": fingerprint, "size": status.st_size, "modified_ns": status.st_mtime_ns}


def _twin(
    project: Project, video_id: int, path: Path, name: str, identity: dict[str, int | str]
) -> int | None:
    """If the project has this content, drop the new row; if it had lost the file, take this one."""
    with project.db.read() as connection:
        twin = videos.find(connection, fingerprint=identity["fingerprint"])
    if twin is None:
        return None
    intact, source = project.source_is_intact(twin), project.stored_path(path)
    with project.db.write() as connection:
        videos.forget(connection, video_id)
        videos.note_copy(connection, twin.id, name, source)
        if not intact:
            videos.change(connection, twin.id, source=source, **identity)
            clips.set_error_of_video(connection, twin.id, None)
        elif path.is_relative_to(project.uploads) and path != project.folder / twin.source:
            path.unlink()
    return twin.id


def _store(
    project: Project, video_id: int, identity: dict[str, int | str], video: PreparedVideo
) -> None:
    for (start, _), jpeg in video.clips.items():
        with atomic_path(project.filmstrip(str(identity["fingerprint"]), start)) as scratch:
            scratch.write_bytes(jpeg)
    facts = {name: value for name, value in vars(video).items() if name != "clips"}
    with project.db.write() as connection:
        videos.make_ready(connection, video_id, list(video.clips), **identity, **facts)


def _free_name(connection: Connection, name: str, folder: str) -> str:
    path = Path(name)
    numbered = (path.with_stem(f"{path.stem} ({n})").as_posix() for n in itertools.count(2))
    choices = itertools.chain(
        [name], [f"{folder}/{name}"] if folder and "/" not in name else [], numbered
    )
    return next(choice for choice in choices if not videos.find(connection, name=choice))


def _printable(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()
