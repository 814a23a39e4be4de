"""A project in a real PostgreSQL server on loopback, shared by several web processes."""

import asyncio
import os
import shutil
import socket
import subprocess
import tempfile
import uuid
from pathlib import Path

import psycopg
import pytest
from sqlalchemy import select

from app.campaign_report import Report
from app.errors import AppError
from app.project import Project
from benchmarks.harness import serving
from benchmarks.review_load import load, made_up_study
from db.schema import pairs, verdicts
from tests.conftest import clipquiz, exported, write_settings
from tests.reviewing import edit, event, join, lease, make_link, next_clip, send, signed_in_client
from tests.test_dialogs import AVSD, dialogs_of, go_on, work
from tests.test_dialogs import load as import_dialogs


@pytest.fixture(scope="session")
def server_url():
    debians = Path("/usr/lib/postgresql").glob("*/bin/initdb")
    found = shutil.which("initdb") or max(debians, default=None)
    if not found:
        assert not os.environ.get("CI"), "CI must run the PostgreSQL tests"
        pytest.skip("needs PostgreSQL's programs")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [Path(found).resolve().with_name(program), "-D", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "-U", "tester", "-A", "trust", "-E", "UTF8", "--no-sync")
        run("pg_ctl", "start", "-l", f"{folder}/log", "-o", f"-h 127.0.0.1 -p {port} -k {folder}")
        yield f"postgresql://tester@127.0.0.1:{port}"
        run("pg_ctl", "stop", "-m", "immediate")


@pytest.fixture
def url(server_url):
    name = f"p{uuid.uuid4().hex}"
    with psycopg.connect(f"{server_url}/postgres", autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    return f"{server_url}/{name}"


def moved(project, url):
    project.db.close()
    with (project.folder / "settings.toml").open("a", encoding="utf-8") as settings:
        settings.write(f'\ndatabase_url = "{url}"\n')
    return Project(project.folder)


def test_a_project_moves_in_whole_works_there_and_comes_back_by_a_backup(
    project, url, tmp_path, drawn_videos
):
    clip = next_clip(client := signed_in_client(project))
    send(client, edit(clip, clip["pairs"][0], answer="before the move"))
    before = exported(project, "all")
    project = moved(project, url)
    assert exported(project, "all") == before and not project.db.path.exists()
    assert "before the move" in signed_in_client(project).get("/dataset/?text=THE+mov").text

    owner, secret = (
        signed_in_client(project),
        make_link(project, verdicts_per_pair=2, check_share=0),
    )
    untouched = clip["id"] % 12 + 1
    for name, action in (("a", "accept"), ("b", "reject")):
        (clip,) = lease(worker := join(owner, secret, name), prefer=untouched)["clips"]
        first, *rest = clip["pairs"]
        assert not send(
            worker, event(clip, action, first), *(event(clip, "accept", p) for p in rest)
        )
    assert "null character" in str(send(worker, edit(clip, first, answer="a\0b")))
    assert "1 disputed pair" in owner.get("/adjudicate/").text
    report = project.summaries.get(Report.of)
    assert report.statuses["accepted"] == len(rest) and report.alpha is not None
    for order in ("balanced", "worst"):
        clipquiz(project.folder, "order", order)
    clipquiz(project.folder, "propose", "--options")
    assert "1 disputed" in clipquiz(project.folder, "status").stdout

    clipquiz(project.folder, "backup", tmp_path / "a.zip")
    clipquiz(tmp_path / "back", "restore", tmp_path / "a.zip")
    back = Project(tmp_path / "back")
    assert not back.db.is_shared and exported(back, "all") == exported(project, "all")
    with pytest.raises(AppError, match="another copy of this one"):
        moved(back, url)


def test_dialogs_are_imported_written_again_and_trained_on_there(dialog_project, url, drawn_videos):
    project = moved(dialog_project, url)
    import_dialogs(project, AVSD)
    clipquiz(project.folder, "add", drawn_videos / "03.mp4")
    client = signed_in_client(project)
    send(client, go_on(next_clip(client), "rest"))
    work(project)
    for _ in range(4):
        clip = next_clip(client)
        send(client, *(event(clip, "accept", turn) for turn in clip["pairs"]))
    assert len(dialogs_of(project)) == 5
    assert "Version 1" in clipquiz(project.folder, "train", "--dialog").stdout


def test_two_web_processes_lose_no_verdict_and_give_no_pair_out_twice(tmp_path, url):
    write_settings(tmp_path, database_url=url)
    secret = made_up_study(project := Project(tmp_path), clips=2000, k=1, pairs_per_clip=4)
    alone = ("--port", "0", "--no-workers")
    with serving(tmp_path, *alone) as one, serving(tmp_path, *alone) as other:
        tally, _ = asyncio.run(load([one.address, other.address], secret, clients=20, seconds=3))
    with project.db.read() as connection:
        assert set(connection.scalars(select(verdicts.c.key))) == tally.acknowledged
        assert set(connection.scalars(select(pairs.c.votes))) == {0, 1}
    assert len(tally.acknowledged) >= 80 and not tally.errors


def test_a_folder_opens_only_its_own_database(tmp_path, url, server_url):
    write_settings(tmp_path / "a", database_url=url)
    clipquiz(tmp_path / "a", "status")
    for folder, address, cause in (
        ("b", url, "holds another project"),
        ("a", "", "keeps its data in PostgreSQL"),
        ("a", f"{server_url}/postgres", "not the one that holds"),
        ("c", f"{server_url}/absent", "cannot be opened"),
        ("c", url.replace("tester", "tester:secret"), "A password goes in"),
    ):
        write_settings(tmp_path / folder, database_url=address)
        message = clipquiz(tmp_path / folder, "status", fails=True).stderr
        assert cause in message and "secret" not in message
