"""Single values that belong to the whole project."""

from typing import Any

from sqlalchemy import Connection, bindparam, delete, insert, select

from db.schema import facts

_VALUE = select(facts.c.value).where(facts.c.name == bindparam("name"))


def get(connection: Connection, name: str) -> Any:
    return connection.scalar(_VALUE, {"name": name})


def put(connection: Connection, name: str, value: Any) -> None:
    connection.execute(delete(facts).where(facts.c.name == name))
    connection.execute(insert(facts).values(name=name, value=value))
