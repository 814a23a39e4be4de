"""Model versions, and which one is live. Each backbone and base model has its own line of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, func, insert, select, update

from db.database import Record
from db.errors import StorageError
from db.schema import promotions, versions


@dataclass(frozen=True)
class Line:
    backbone: str
    base_model: str

    def matches(self) -> ColumnElement[bool]:
        return (versions.c.backbone == self.backbone) & (versions.c.base_model == self.base_model)


def start_line(connection: Connection, line: Line) -> None:
    """Add version 0, the untrained model, if the line is new."""
    if not of_line(connection, line):
        _insert(connection, line, number=0)


def create(connection: Connection, line: Line, **values: Any) -> Record:
    number = connection.execute(select(func.max(versions.c.number))).scalar_one() + 1
    return _insert(connection, line, number=number, **values)


def change(connection: Connection, version_id: int, **values: Any) -> None:
    connection.execute(update(versions).where(versions.c.id == version_id).values(**values))


def of_line(connection: Connection, line: Line) -> Sequence[Record]:
    return connection.execute(select(versions).where(line.matches()).order_by(versions.c.id)).all()


def history(connection: Connection, line: Line) -> Sequence[Record]:
    """Return each change of the live version, oldest first."""
    query = select(promotions, versions.c.number).join(versions).where(line.matches())
    return connection.execute(query.order_by(promotions.c.id)).all()


def live(connection: Connection, line: Line) -> Record:
    return _succession(connection, line)[-1]


def previous(connection: Connection, line: Line) -> Record | None:
    """Return the version that a rollback would make live."""
    succession = _succession(connection, line)
    return succession[-2] if len(succession) > 1 else None


def promote(connection: Connection, line: Line, number: int, *, how: str) -> None:
    version = next((each for each in of_line(connection, line) if each.number == number), None)
    if version is None:
        raise StorageError(f"There is no version {number} of the {line.backbone} backbone.")
    if version.id != live(connection, line).id:
        connection.execute(insert(promotions).values(version_id=version.id, how=how))


def roll_back(connection: Connection, line: Line) -> Record:
    version = previous(connection, line)
    if version is None:
        raise StorageError("There is no earlier version to go back to.")
    connection.execute(insert(promotions).values(version_id=version.id, how="rollback"))
    return version


def _succession(connection: Connection, line: Line) -> list[Record]:
    by_id = {version.id: version for version in of_line(connection, line)}
    stack = [by_id[min(by_id)]]
    for promotion in history(connection, line):
        if promotion.how == "rollback":
            stack.pop()
        else:
            stack.append(by_id[promotion.version_id])
    return stack


def _insert(connection: Connection, line: Line, **values: Any) -> Record:
    query = insert(versions).values(backbone=line.backbone, base_model=line.base_model, **values)
    return connection.execute(query.returning(versions)).one()
