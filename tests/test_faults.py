"""Drills: things break, and nothing is lost."""

import json
import resource
import shutil
import signal
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
from safetensors.torch import load_file
from sqlalchemy import event as events

from app.project import Project
from app.status import counts
from benchmarks.harness import CLIPQUIZ
from db import migrate, versions
from tests import kills
from tests.conftest import CLIP_COUNT, clipquiz, exported, use_tiny_models
from tests.making_videos import write_video
from tests.reviewing import (
    event,
    eventually,
    next_clip,
    review_in_house_style,
    send,
    signed_in_client,
)
from tests.test_dialogs import dialogs_of

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="forks, and limits file sizes")
DIES_WRITING = """
import os, pathlib, sys
from gpn.files import atomic_path
with atomic_path(pathlib.Path(sys.argv[1])) as scratch:
    scratch.touch()
    os._exit(0)
"""


def test_fifty_kills_of_the_server_lose_no_acknowledged_verdict_and_double_none():
    figures = kills.run(kills=50, clients=20)
    assert figures["acknowledged"] >= 50
    assert figures["lost"] == figures["stored_twice"] == figures["not_counted"] == 0


def killed(project, *command, when, meanwhile=lambda: None):
    with subprocess.Popen([CLIPQUIZ, *command, "--project", project.folder]) as process:

        def caught():  # it stands still while we look, or it might finish meanwhile
            process.send_signal(signal.SIGSTOP)
            return when() or process.send_signal(signal.SIGCONT)

        try:
            eventually(caught, pause=0.02)
            assert process.poll() is None
        finally:
            process.kill()
    subprocess.run([sys.executable, "-c", DIES_WRITING, project.features / "a"], check=True)
    assert list(project.folder.rglob("*.part"))
    meanwhile()
    result = clipquiz(project.folder, *command)
    assert not list(project.folder.rglob("*.part"))
    return result


def test_adding_proposing_and_training_go_on_after_a_kill(tmp_path, tiny_models, drawn_videos):
    use_tiny_models(tmp_path / "p", tiny_models, epochs=4)
    project = Project(tmp_path / "p")
    killed(project, "add", drawn_videos, when=lambda: counts(project)["clips"]["total"])
    assert counts(project)["clips"]["total"] == CLIP_COUNT
    killed(project, "propose", when=lambda: counts(project)["clips"]["open"])
    proposed = [(record["video"], record["question"]) for record in exported(project, "all")]
    assert len(proposed) == len(set(proposed)) and counts(project)["clips"]["open"] == CLIP_COUNT

    review_in_house_style(signed_in_client(project), clips=6)

    def with_the_model_out_of_reach():
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("transformers.AutoProcessor.from_pretrained", Mock(side_effect=OSError))
            assert "cannot be loaded" in clipquiz(project.folder, "train", fails=True).stderr
        assert checkpointed()

    def checkpointed():
        return any(project.scratch.glob("job-*/checkpoint*"))

    killed(project, "train", when=checkpointed, meanwhile=with_the_model_out_of_reach)
    with project.db.read() as connection:
        assert [version.number for version in versions.of_line(connection, project.line)] == [0, 1]
    assert all(load_file(path) for path in project.folder.rglob("*.safetensors"))


def with_no_room(project, *command, room):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    arguments = [CLIPQUIZ, *command, "--project", project.folder]
    done = subprocess.run(arguments, preexec_fn=limit, capture_output=True, text=True)
    assert done.returncode == 1 and "Traceback" not in done.stderr
    return done.stderr


def test_a_full_disk_is_named_and_the_work_goes_on_once_there_is_room(empty_project, tmp_path):
    def noise(index):
        return np.random.default_rng(index).integers(256, size=(120, 160, 3), dtype=np.uint8)

    source = write_video(tmp_path / "a.avi", codec="mpeg4", draw=noise)
    assert "disk is full" in with_no_room(empty_project, "add", source, room=400_000)
    assert "Added 1 video." in clipquiz(empty_project.folder, "add", source).stdout
    (out := tmp_path / "a.zip").write_text("an earlier backup")
    assert "disk is full" in with_no_room(empty_project, "backup", out, room=400_000)
    assert "disk has room" in with_no_room(empty_project, "backup", out, room=100_000)
    assert out.read_text() == "an earlier backup" and not list(tmp_path.rglob("*.part"))


def test_a_verdict_that_finds_the_disk_full_is_not_acknowledged_and_is_saved_later(project, client):
    clip, pages = next_clip(client), [1]
    events.listen(
        project.db._engine,
        "checkout",
        lambda raw, *_: raw.execute(f"PRAGMA max_page_count={pages[0]}"),
    )
    content = {"question": "Why? " * 1900, "answer": "because " * 1200}
    written = event(clip, "write", {"id": "new"}, content=content)
    reply = client.post("/api/events", json=[written])
    assert reply.status_code == 503 and "disk is full" in reply.text and not exported(project)
    pages[0] = 10**6
    assert not send(client, written) and len(exported(project)) == 1


def test_damaged_features_are_made_again_and_a_damaged_version_is_named(project, tmp_path):
    clipquiz(project.folder, "export", pairs := tmp_path / "a.jsonl", "--status", "pending")
    pairs.write_text(pairs.read_text().splitlines()[0])
    before = clipquiz(project.folder, "score", pairs).stdout
    for path in project.features.rglob("*.safetensors"):
        path.write_bytes(path.read_bytes()[:-5])
    assert clipquiz(project.folder, "score", pairs).stdout == before

    with project.db.write() as connection:
        versions.create(connection, project.line)
    clipquiz(project.folder, "promote", 1)
    assert "is damaged" in clipquiz(project.folder, "score", pairs, fails=True).stderr
    clipquiz(project.folder, "rollback")
    assert clipquiz(project.folder, "score", pairs).stdout == before


def test_a_backup_under_load_holds_what_was_saved_before_it_and_works(project, client, tmp_path):
    saved, enough = [], threading.Event()

    def review():
        clip = next_clip(client)
        while not enough.is_set():
            content = {"question": f"What is number {len(saved)}?", "answer": "a number"}
            send(client, event(clip, "write", {"id": f"k{len(saved)}"}, content=content))
            saved.append(f"k{len(saved)}")

    (reviewer := threading.Thread(target=review)).start()
    try:
        before = eventually(lambda: len(saved) > 20 and set(saved))
        subprocess.run(
            [CLIPQUIZ, "backup", tmp_path / "a.zip", "--project", project.folder], check=True
        )
    finally:
        enough.set()
        reviewer.join()
    clipquiz(tmp_path / "back", "restore", tmp_path / "a.zip")
    back = Project(tmp_path / "back")
    assert before <= {record["id"] for record in exported(back)} <= set(saved)
    clip = next_clip(again := signed_in_client(back))
    assert again.get(f"/{clip['video']}").status_code == 200
    assert not send(again, event(clip, "accept", clip["pairs"][0]))


def test_videos_kept_inside_the_project_are_in_its_backup(empty_project, tmp_path, drawn_videos):
    (own := empty_project.folder / "mine").mkdir()
    shutil.copy(drawn_videos / "00.mp4", own)
    (own / "00.srt").write_text("")
    clipquiz(empty_project.folder, "add", own)
    clipquiz(empty_project.folder, "backup", tmp_path / "a.zip")
    clipquiz(tmp_path / "back", "restore", tmp_path / "a.zip")
    assert sorted(path.name for path in (tmp_path / "back/mine").iterdir()) == ["00.mp4", "00.srt"]


@pytest.mark.parametrize(("command", "name"), [("backup", "a.zip"), ("export", "a.json")])
def test_a_mistyped_project_does_not_wipe_an_earlier_file(project, tmp_path, command, name):
    asked = [command, tmp_path / name, *["--status", "all"] * (command == "export")]
    clipquiz(project.folder, *asked)
    before = (tmp_path / name).read_bytes()
    assert "is empty" in clipquiz(tmp_path / "porject", *asked, fails=True).stderr
    assert (tmp_path / name).read_bytes() == before


def test_a_damaged_backup_or_database_is_named(project, tmp_path):
    clipquiz(project.folder, "backup", backup := tmp_path / "a.zip")
    backup.write_bytes((whole := backup.read_bytes())[:50] + bytes(40) + whole[90:])
    assert "not a whole" in clipquiz(tmp_path / "back", "restore", backup, fails=True).stderr

    with closing(sqlite3.connect(project.db.path)) as connection:
        connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        query = "SELECT (rootpage - 1) * page_size FROM sqlite_master, pragma_page_size"
        (offset,) = connection.execute(f"{query} WHERE name = 'pairs'").fetchone()
    project.db.close()
    with project.db.path.open("r+b") as file:
        file.seek(offset)
        file.write(bytes(100))
    result = clipquiz(project.folder, "export", tmp_path / "a.json", "--status", "all", fails=True)
    assert "database is damaged" in result.stderr


def test_a_copy_is_kept_before_a_migration(project, monkeypatch):
    monkeypatch.setattr(migrate, "REVISIONS", [*migrate.REVISIONS, "9999"])
    Project(project.folder)
    (copy,) = project.folder.glob("*.before-upgrade-*.sqlite")
    with closing(sqlite3.connect(copy)) as connection:
        assert connection.execute("SELECT count(*) FROM clips").fetchone() == (CLIP_COUNT,)


def test_a_project_of_the_first_release_opens_whole(tmp_path):
    stored = Path(__file__).with_name("first_release")
    clipquiz(tmp_path / "p", "restore", stored / "backup.zip")
    project, expected = Project(tmp_path / "p"), json.loads((stored / "expected.json").read_bytes())
    assert exported(project, "all") == expected["pairs"]
    assert dialogs_of(project, "all") == expected["dialogs"]
    clip = next_clip(client := signed_in_client(project))
    assert client.get(f"/{clip['video']}").status_code == 200
    assert not send(client, event(clip, "accept", clip["pairs"][-1]))
