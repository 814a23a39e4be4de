"""Settings, the schema, and backups."""

import re
import sqlite3
import threading
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from app.project import Project
from app.settings import Settings, read_settings, template
from db import facts
from db.schema import metadata
from tests.conftest import clipquiz, exported, write_settings
from tests.reviewing import review_in_house_style


def test_the_migrations_build_the_schema(empty_project):
    with empty_project.db.read() as connection:
        apart = {"include_name": lambda name, *_: not str(name).startswith("pair_text")}
        assert compare_metadata(MigrationContext.configure(connection, opts=apart), metadata) == []


def test_a_project_from_a_newer_release_is_refused(empty_project):
    with closing(sqlite3.connect(empty_project.db.path)) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")
    assert "newer ClipQuiz" in clipquiz(empty_project.folder, "status", fails=True).stderr


def test_a_damaged_database_is_reported(tmp_path):
    (tmp_path / "clipquiz.sqlite").write_bytes(b"damaged" * 100)
    assert "cannot be opened" in clipquiz(tmp_path, "status", fails=True).stderr


def test_writers_that_read_first_lose_no_update(empty_project):
    def count_up():
        database = Project(empty_project.folder).db  # its own connections, as in another process
        for _ in range(25):
            with database.write() as connection:
                facts.put(connection, "n", (facts.get(connection, "n") or 0) + 1)

    threads = [threading.Thread(target=count_up) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    with empty_project.db.read() as connection:
        assert facts.get(connection, "n") == 100


def test_the_settings_template_states_the_defaults(tmp_path):
    lines = [line[2:] for line in template().splitlines() if re.match(r"# \w+ = ", line)]
    (tmp_path / "s.toml").write_text("\n".join(lines))
    assert (
        read_settings(tmp_path / "s.toml") == Settings() and len(lines) == len(vars(Settings())) - 1
    )


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"epoch": 3}, "Is it epochs?"),
        ({"use_gpu": "no"}, "must be like true"),
        ({"pairs_per_clip": 0}, "must be 1 to 20"),
    ],
)
def test_a_bad_setting_is_named(tmp_path, values, cause):
    write_settings(tmp_path, **values)
    assert cause in clipquiz(tmp_path, "status", fails=True).stderr


def test_a_model_that_cannot_be_had_is_a_clear_error(tmp_path):
    write_settings(tmp_path, model=str(tmp_path / "no/such/folder"))
    assert "is not a folder and could not be" in clipquiz(tmp_path, "propose", fails=True).stderr


def test_a_backup_of_an_open_project_restores_every_verdict(project, client, tmp_path):
    review_in_house_style(client, clips=3)
    clipquiz(project.folder, "backup", tmp_path / "b.zip")
    assert "not empty" in clipquiz(project.folder, "restore", tmp_path / "b.zip", fails=True).stderr
    clipquiz(tmp_path / "restored", "restore", tmp_path / "b.zip")
    assert exported(Project(tmp_path / "restored"), "all") == exported(project, "all")
