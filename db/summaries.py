"""Figures over a whole project. A large one gives its last ones while new ones are made."""

import threading
import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, TypeVar

from sqlalchemy import func, select

from db.database import Database
from db.schema import clips, pairs

Summary = TypeVar("Summary")

LARGE = 20_000  # pairs or clips
_REST = 10  # times as long as a summary took, before it is made again
_SIZES = select(*(select(func.max(table.c.id)).scalar_subquery() for table in (pairs, clips)))


@dataclass
class _Kept:
    value: Any
    due_at: float


class Summaries:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._kept: dict[Hashable, _Kept] = {}
        self._making: dict[Hashable, threading.Lock] = {}

    def get(
        self, query: Callable[..., Summary], *arguments: Hashable, fresh: bool = False
    ) -> Summary:
        """Return `query(connection, *arguments)`."""
        if fresh or (query, arguments) not in self._kept:
            with self._making.setdefault(query, threading.Lock()):
                if fresh or (query, arguments) not in self._kept:  # or it was made meanwhile
                    return self._make(query, arguments)
        kept = self._kept[query, arguments]
        if kept.due_at <= time.monotonic():
            kept.due_at = time.monotonic() + 600  # in case it fails
            threading.Thread(target=self._make, args=(query, arguments), daemon=True).start()
        return kept.value

    def _make(self, query: Callable[..., Summary], arguments: tuple[Hashable, ...]) -> Summary:
        began = time.monotonic()
        with self._database.read() as connection:
            value = query(connection, *arguments)
            is_large = any((size or 0) > LARGE for size in connection.execute(_SIZES).one())
        if is_large:
            now = time.monotonic()
            self._kept[query, arguments] = _Kept(value, now + _REST * (now - began))
        return value
