"""Copying a whole project from one kind of database to the other."""

from sqlalchemy import Connection, delete, func, insert, select

from db.schema import facts, metadata

_ROWS_AT_ONCE = 5000
_OF_ONE_DATABASE = ("indexed", "moved_in")


def copy_rows(source: Connection, target: Connection) -> None:
    """Replace all that `target` holds. Both must be at this release's schema."""
    for table in reversed(metadata.sorted_tables):
        target.execute(delete(table))
    for table in metadata.sorted_tables:
        every = select(table).order_by(*table.primary_key)
        rows = source.execute(every, execution_options={"yield_per": _ROWS_AT_ONCE})
        for some in rows.mappings().partitions():
            target.execute(insert(table), list(map(dict, some)))
        if "id" in table.c and target.dialect.name == "postgresql":
            following = select(func.coalesce(func.max(table.c.id), 0) + 1).scalar_subquery()
            sequence = func.pg_get_serial_sequence(table.name, "id")
            target.execute(select(func.setval(sequence, following, False)))
    target.execute(delete(facts).where(facts.c.name.in_(_OF_ONE_DATABASE)))
