import json
import shutil

import psutil
import pytest

from db import videos
from gpn.video import isolated
from tests.conftest import clipquiz


def listed(folder):
    return {v["name"]: v for v in json.loads(clipquiz(folder, "status", "--json").stdout)["videos"]}


@pytest.fixture
def place(tmp_path, drawn_videos):
    def copy(seed, name):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        return shutil.copy(drawn_videos / f"{seed:02}.mp4", tmp_path / name)

    return copy


def test_a_bad_file_is_listed_with_its_reason_and_the_rest_go_on(tmp_path, place):
    place(0, "in/kitchen/a.mp4"), place(1, "in/garden/a.MP4"), place(2, "in/-猫 1.mp4")
    (tmp_path / "in/bad.mov").write_text("hello")
    (tmp_path / "in/notes.txt").write_text("hello")
    result = clipquiz(tmp_path / "p", "add", tmp_path / "in")
    assert "Added 3 videos. 1 could not be used. Passed over 1 other file." in result.stdout
    assert "bad.mov: The file is not a video" in result.stderr
    found = listed(tmp_path / "p")
    assert {name: video["state"] for name, video in found.items()} == {
        "-猫 1.mp4": "ready",
        "bad.mov": "failed",
        "garden/a.MP4": "ready",
        "kitchen/a.mp4": "ready",
    }
    good = found["kitchen/a.mp4"]
    assert (good["duration"], good["width"], good["height"], good["error"]) == (4, 480, 270, None)


def test_the_same_content_is_added_once_under_any_name(tmp_path, place):
    first = place(0, "in/a.mp4")
    clipquiz(tmp_path / "p", "add", first)
    again = clipquiz(tmp_path / "p", "add", first, place(0, "other/b.mp4"))
    assert "Added 0 videos. 2 already" in again.stdout
    assert list(listed(tmp_path / "p")) == ["a.mp4"]


def test_different_videos_of_one_name_are_both_kept(tmp_path, place):
    clipquiz(tmp_path / "p", "add", place(0, "x/a.mp4"), place(1, "y/a.mp4"), place(2, "z/y/a.mp4"))
    assert list(listed(tmp_path / "p")) == ["a.mp4", "y/a.mp4", "a (2).mp4"]


def test_a_repaired_file_is_tried_again(tmp_path, place):
    (tmp_path / "a.mp4").write_text("still downloading")
    clipquiz(tmp_path / "p", "add", tmp_path / "a.mp4", fails=True)
    clipquiz(tmp_path / "p", "add", place(0, "a.mp4"))
    assert [video["state"] for video in listed(tmp_path / "p").values()] == ["ready"]


def test_a_moved_source_is_found_again_by_its_content(tmp_path, empty_project, place):
    clipquiz(empty_project.folder, "add", place(0, "old/a.mp4"))
    (tmp_path / "old").rename(tmp_path / "new")
    assert "is missing" in listed(empty_project.folder)["a.mp4"]["error"]
    assert "is missing" in clipquiz(empty_project.folder, "status").stdout
    clipquiz(empty_project.folder, "add", tmp_path / "new")
    with empty_project.db.read() as connection:
        (video,) = videos.all_finished(connection)
    assert empty_project.playable(video) == tmp_path / "new/a.mp4"


def test_a_folder_with_no_videos_is_an_error(tmp_path):
    (tmp_path / "in").mkdir()
    assert "No video files" in clipquiz(tmp_path / "p", "add", tmp_path / "in", fails=True).stderr


@pytest.mark.parametrize(("mishap", "cause"), [("suspend", "hangs"), ("kill", "crashes")])
def test_a_decoder_that_hangs_or_crashes_costs_that_file_only(
    tmp_path, place, monkeypatch, mishap, cause
):
    monkeypatch.setattr(isolated, "STALL_SECONDS", 3)
    start, started = isolated.Preparer._start, []

    def start_and_fail_once(preparer):
        start(preparer)
        started.append(psutil.Process(preparer._process.pid))
        if len(started) == 1:
            getattr(started[0], mishap)()

    monkeypatch.setattr(isolated.Preparer, "_start", start_and_fail_once)
    clipquiz(tmp_path / "p", "add", place(0, "a.mp4"), place(1, "b.mp4"))
    found = listed(tmp_path / "p")
    assert cause in found["a.mp4"]["error"] and found["b.mp4"]["state"] == "ready"
    assert not any(process.is_running() for process in started)


def test_a_file_past_the_size_limit_is_refused_unread(tmp_path, place, monkeypatch):
    monkeypatch.setattr("app.adding._MAX_BYTES", 10)
    assert "larger than" in clipquiz(tmp_path / "p", "add", place(0, "a.mp4"), fails=True).stderr
