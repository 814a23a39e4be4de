"""Single values that belong to the whole project."""

from typing import Any

from sqlalchemy import Connection, delete, insert, select

from db.schema import facts


def get(connection: Connection, name: str) -> Any:
    return connection.scalar(select(facts.c.value).where(facts.c.name == name))


def put(connection: Connection, name: str, value: Any) -> None:
    connection.execute(delete(facts).where(facts.c.name == name))
    connection.execute(insert(facts).values(name=name, value=value))
