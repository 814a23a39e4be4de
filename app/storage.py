"""Which database a project folder opens. The folder and the database must belong together."""

import uuid
from contextlib import closing
from pathlib import Path

from filelock import FileLock, Timeout

from app.errors import AppError
from db import facts
from db.copying import copy_rows
from db.database import Database
from gpn.files import atomic_path

DATABASE = "clipquiz.sqlite"
_MOVED = "moved-to-postgresql.sqlite"  # the last state before the move, and the sign of it
_PROJECT_ID = "postgresql.id"
SIGNS_OF_A_PROJECT = {DATABASE, _PROJECT_ID}


def open_database(folder: Path, url: str) -> Database:
    """The first start with a `url` moves the project's rows there."""
    path, mark = folder / DATABASE, folder / _PROJECT_ID
    if not url:
        if mark.exists():
            raise AppError(
                f"{folder} keeps its data in PostgreSQL. Put database_url back in its settings. "
                "To return to SQLite, make a backup and restore it."
            )
        return Database(path)
    database = Database(path, url)
    with FileLock(folder / "moving.lock"):
        if not mark.exists():
            with atomic_path(mark) as scratch:
                scratch.write_text(_move_in(folder, database), encoding="utf-8")
        if path.exists():
            path.rename(folder / _MOVED)
    with database.read() as connection:
        if facts.get(connection, "project_id") != mark.read_text(encoding="utf-8").strip():
            raise AppError(f"The database {url} is not the one that holds this project.")
    return database


def _move_in(folder: Path, database: Database) -> str:
    try:
        serving = FileLock(folder / "server.lock").acquire(blocking=False)
    except Timeout as error:
        raise AppError("Stop the server before the project moves to PostgreSQL.") from error
    token = folder / "moving.token"  # by which a move that was cut off is known again
    if not token.exists():
        token.write_text(uuid.uuid4().hex, encoding="utf-8")
    attempt = token.read_text(encoding="utf-8")
    with (
        serving,
        closing(Database(folder / DATABASE)) as local,
        local.write() as source,
        database.write() as target,
    ):
        if (earlier := facts.get(target, "moved_in")) is None:
            copy_rows(source, target)
            facts.put(target, "moved_in", attempt)
        elif earlier != attempt:
            raise AppError(
                "That database holds another project, or another copy of this one. "
                "Make an empty one."
            )
        return facts.get(source, "project_id")
