"""Finding rare words among many pairs, on SQLite.

The index is kept up in idle time, and only narrows a search. It holds each pair's runs of three
characters, so it finds whatever LIKE would.
"""

from collections.abc import Sequence
from typing import Any

from more_itertools import sliced
from sqlalchemy import ColumnElement, Connection, Select, column, func, insert, select, table

from db import facts
from db.schema import pairs, verdicts

INDEX = table("pair_text", column("rowid"), column("text"))
_ROWS_AT_ONCE = 1000  # reviewers wait for the lock meanwhile


def backlog(connection: Connection) -> int:
    """Count the pairs and verdicts that it has not seen."""
    if connection.dialect.name != "sqlite":
        return 0
    return sum(_newest(connection)) - sum(_reached(connection))


def catch_up(connection: Connection) -> None:
    """Take in the next new pairs, and those whose verdicts may have changed their text."""
    (pair, verdict), newest = _reached(connection), _newest(connection)
    to_pair, to_verdict = (
        min(at + _ROWS_AT_ONCE, last) for at, last in zip((pair, verdict), newest, strict=True)
    )
    judged = select(verdicts.c.pair_id).where(verdicts.c.id.between(verdict + 1, to_verdict))
    _put(connection, pairs.c.id.between(pair + 1, to_pair))
    _put(connection, pairs.c.id.in_(judged.where(verdicts.c.question.is_not(None))))
    facts.put(connection, "indexed", [to_pair, to_verdict])


def renamed(connection: Connection, clip_ids: Sequence[int]) -> None:
    if connection.dialect.name == "sqlite":
        seen = pairs.c.id <= _reached(connection)[0]
        for some in sliced(clip_ids, _ROWS_AT_ONCE):
            _put(connection, seen & pairs.c.clip_id.in_(some))


def narrowed(
    connection: Connection, query: Select[*tuple[Any, ...]], words: Sequence[str]
) -> tuple[Select[*tuple[Any, ...]], ColumnElement[Any]]:
    """Return the query, on likely pairs only if the index is whole, and the id to order it by."""
    runs = {word[at : at + 3] for word in words for at in range(len(word) - 2)}
    if not runs or connection.dialect.name != "sqlite" or backlog(connection):
        return query, pairs.c.id
    wanted = " ".join('"{}"'.format(run.replace('"', '""')) for run in runs)
    query = query.join(INDEX, INDEX.c.rowid == pairs.c.id)
    return query.where(column("pair_text").match(wanted)), INDEX.c.rowid


def _put(connection: Connection, which: ColumnElement[bool]) -> None:
    # With every edit's words, as which of them stands can change without a new verdict.
    edits = verdicts.alias()
    said = select(func.group_concat(edits.c.question + "\n" + edits.c.answer, "\n"))
    text = pairs.c.question + "\n" + pairs.c.answer + "\n" + pairs.c.video_name + "\n"
    text += func.coalesce(said.where(edits.c.pair_id == pairs.c.id).scalar_subquery(), "")
    rows = select(pairs.c.id, text).where(which)
    connection.execute(insert(INDEX).prefix_with("OR REPLACE").from_select(["rowid", "text"], rows))


def _reached(connection: Connection) -> list[int]:
    return facts.get(connection, "indexed") or [0, 0]


def _newest(connection: Connection) -> list[int]:
    return [connection.scalar(select(func.max(each.c.id))) or 0 for each in (pairs, verdicts)]
