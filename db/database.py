"""Opening a project's database, SQLite or PostgreSQL, and its two kinds of transaction."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, Row, create_engine, event, make_url
from sqlalchemy.exc import DatabaseError

from db.copying import copy_rows
from db.errors import StorageError
from db.migrate import migrate

Record = Row[*tuple[Any, ...]]

# Writers take turns from their first statement, so nothing that one has read changes under it.
_BEGIN = {
    "sqlite": ("BEGIN", "BEGIN IMMEDIATE"),
    "postgresql": (
        "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ",
        "SELECT pg_advisory_xact_lock(1129072977)",
    ),
}


class Database:
    def __init__(self, path: Path, url: str = "") -> None:
        """With a PostgreSQL `url`, `path` only says where locks and safety copies go."""
        self.path, self.is_shared = path, bool(url)
        self._engine = _postgresql(url) if url else _sqlite(path)
        self._begin_read, self._begin_write = _BEGIN[self._engine.name]
        # Threads queue here, which is quicker and fairer than SQLite's sleep and retry.
        self._writer = threading.Lock()
        try:
            migrate(self)
        except DatabaseError as error:
            reason = str(error.orig).strip().splitlines()[0]
            raise StorageError(f"The database {url or path} cannot be opened: {reason}.") from error

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """See one moment's data, however long the reading takes."""
        with self._engine.begin() as connection:
            connection.exec_driver_sql(self._begin_read)
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """Commit to disk on leaving, or change nothing."""
        with self._writer, self._engine.begin() as connection:
            connection.exec_driver_sql(self._begin_write)
            yield connection

    def copy_to(self, target: Path) -> None:
        """Copy every committed row to a SQLite file. Copying a file would miss those in its log."""
        if self.is_shared:
            with closing(Database(target)) as file, file.write() as rows, self.read() as source:
                copy_rows(source, rows)
            return
        with closing(sqlite3.connect(self.path)) as live, closing(sqlite3.connect(target)) as copy:
            try:
                live.backup(copy)
            except sqlite3.Error as error:
                raise StorageError(
                    f"The database could not be copied ({error}). Check that the disk has room."
                ) from error

    def close(self) -> None:
        self._engine.dispose()


def _sqlite(path: Path) -> Engine:
    engine = create_engine(
        URL.create("sqlite", database=str(path)),
        connect_args={"timeout": 60, "isolation_level": None},
        max_overflow=-1,
    )
    event.listen(engine, "connect", _configure)
    return engine


def _configure(connection: sqlite3.Connection, _: object) -> None:
    for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON"):
        connection.execute(f"PRAGMA {pragma}")


def _postgresql(url: str) -> Engine:
    try:
        return create_engine(
            make_url(url).set(drivername="postgresql+psycopg"),
            connect_args={"connect_timeout": 10},
            pool_pre_ping=True,
            max_overflow=-1,
        )
    except ImportError as error:
        raise StorageError(
            "PostgreSQL needs an extra: pip install 'clipquiz[postgres]'."
        ) from error
