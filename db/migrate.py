"""Bringing a database up to this release's schema."""

from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock
from sqlalchemy import inspect, text

from db.errors import StorageError

if TYPE_CHECKING:
    from db.database import Database

MIGRATIONS = Path(__file__).parent / "migrations"
# Files are named r<revision>_<what>.py, so the usual start needs no slow import of Alembic.
REVISIONS = sorted(path.name[1:5] for path in (MIGRATIONS / "versions").glob("r*.py"))


def migrate(database: "Database") -> None:
    with FileLock(f"{database.path}.lock"):
        with database.read() as connection:
            stamped = inspect(connection).has_table("alembic_version")
            query = text("SELECT version_num FROM alembic_version")
            revision = connection.scalar(query) if stamped else None
        if revision == REVISIONS[-1]:
            return
        if revision is not None:
            if revision not in REVISIONS:
                raise StorageError(
                    f"{database.path} was made by a newer ClipQuiz. Upgrade to open it."
                )
            _keep_copy(database, revision)

        from alembic import command
        from alembic.config import Config

        with database.write() as connection:
            config = Config(attributes={"connection": connection})
            config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
            command.upgrade(config, "head")


def _keep_copy(database: "Database", revision: str) -> None:
    if not database.is_shared:
        return database.copy_to(database.path.with_suffix(f".before-upgrade-{revision}.sqlite"))
    with database.write() as connection:
        kept = f"before_upgrade_{revision}"
        connection.execute(text(f"DROP SCHEMA IF EXISTS {kept} CASCADE; CREATE SCHEMA {kept}"))
        for name in inspect(connection).get_table_names():
            connection.execute(text(f'CREATE TABLE {kept}."{name}" AS TABLE "{name}"'))
    return None
