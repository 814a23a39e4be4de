"""Opening a project's database, and its two kinds of transaction."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Row, create_engine, event
from sqlalchemy.exc import DatabaseError

from db.errors import StorageError
from db.migrate import migrate

Record = Row[*tuple[Any, ...]]


class Database:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._engine = create_engine(
            URL.create("sqlite", database=str(path)),
            connect_args={"timeout": 60, "isolation_level": None},
            max_overflow=-1,
        )
        event.listen(self._engine, "connect", _configure)
        # Threads queue here, which is quicker and fairer than SQLite's sleep and retry.
        self._writer = threading.Lock()
        try:
            migrate(self)
        except DatabaseError as error:
            raise StorageError(f"The database {path} cannot be opened: {error.orig}.") from error

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """See one moment's data, however long the reading takes."""
        with self._engine.begin() as connection:
            connection.exec_driver_sql("BEGIN")
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """Commit to disk on leaving, or change nothing."""
        with self._writer, self._engine.begin() as connection:
            # A transaction that reads first and writes later fails at once if another has written.
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    def copy_to(self, target: Path) -> None:
        """Copy every committed row. Copying the file would miss those in the write-ahead log."""
        with closing(sqlite3.connect(self.path)) as live, closing(sqlite3.connect(target)) as copy:
            live.backup(copy)

    def close(self) -> None:
        self._engine.dispose()


def _configure(connection: sqlite3.Connection, _: object) -> None:
    for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON"):
        connection.execute(f"PRAGMA {pragma}")
