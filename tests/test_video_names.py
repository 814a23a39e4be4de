"""Imported pairs find their own video, and no other, in whatever order things arrive."""

import json
import shutil
import unicodedata

import pytest

from app import formats
from app.project import Project
from app.video_names import Known, VideoNames, could_mean, cut_name
from tests.conftest import clipquiz, exported
from tests.making_videos import write_video
from tests.test_formats import PAIRS, load, written_and_read


@pytest.fixture
def add(empty_project, tmp_path, drawn_videos):
    def run(*folders, **seeds_by_name):
        for name, seed in seeds_by_name.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(drawn_videos / f"{seed:02}.mp4", tmp_path / name)
        clipquiz(empty_project.folder, "add", *(tmp_path / folder for folder in folders))

    return run


def naming(*videos):
    return [PAIRS[n] | {"video": each} for n, each in enumerate(videos)]


def linked(project):
    return {record["id"]: record["video"] for record in exported(project)}


@pytest.mark.parametrize("videos_first", [False, True])
def test_names_as_research_sets_spell_them(empty_project, tmp_path, add, videos_first):
    cafe = unicodedata.normalize("NFD", "café.mp4")
    meant = {
        "-abc_def123": "v_-abc_def123.mkv",
        "v_UmAH95xls": "v_v_UmAH95xls.mp4",
        "vid7": "set/video7.mp4",
        "kitchen/a": "kitchen/a.mp4",
        "C:\\data\\garage\\a.mp4": "garage/a.mp4",
        "talk.v2": "talk.v2.mp4",
        "café.mp4": cafe,
    }
    files = {f"v/{name}": seed for seed, name in enumerate(meant.values())} | {"v/z/twin.mp4": 2}
    given = naming(*meant, "twin", "cellar/a.mp4", "v_-abc_def123.avi")
    steps = [lambda: load(empty_project, tmp_path, given), lambda: add("v", **files)]
    for step in reversed(steps) if videos_first else steps:
        step()
    assert list(linked(empty_project).values()) == [*meant.values(), "set/video7.mp4"]


def test_a_name_that_fits_two_videos_waits_or_is_refused(empty_project, tmp_path, add):
    load(empty_project, tmp_path, naming("a"))
    add("v", **{"v/x/a.mp4": 0, "v/y/a.mp4": 1})
    assert not linked(empty_project)
    (tmp_path / "b.json").write_text(json.dumps([PAIRS[9] | {"video": "a.mp4"}]))
    result = clipquiz(empty_project.folder, "import", tmp_path / "b.json", fails=True)
    assert "could be x/a.mp4 or y/a.mp4" in result.stderr


def test_a_video_never_takes_its_namesakes_pairs(empty_project, tmp_path, add):
    load(empty_project, tmp_path, naming("data/dogs/1.mp4", "data/cats/1.mp4"))
    add("dogs", **{"dogs/1.mp4": 0})
    add("birds", **{"birds/2.mp4": 2})
    assert linked(empty_project) == {"p0": "1.mp4"}
    add("cats", **{"cats/1.mp4": 1})
    assert linked(empty_project) == {"p0": "1.mp4", "p1": "cats/1.mp4"}

    for name in ("activitynet", "tvqa", "nextqa"):
        assert formats.module(name).SHORTENS_NAMES
        _, back = written_and_read(empty_project, tmp_path, name)
        assert [record["video"] for record in back] == ["1.mp4", "cats/1.mp4"]


def test_a_finished_download_takes_over_from_its_part(tmp_path):
    whole = write_video(tmp_path / "whole.mkv").read_bytes()
    (path := tmp_path / "v_abc.mkv").write_bytes(whole[: len(whole) * 2 // 3])
    clipquiz(tmp_path / "p", "add", path)
    load(project := Project(tmp_path / "p"), tmp_path, naming("abc"))
    path.write_bytes(whole)
    clipquiz(project.folder, "add", path)
    load(project, tmp_path, naming("abc", "abc"))
    assert linked(project) == {"p0": "v_abc.mkv", "p1": "v_abc.mkv"}
    part, full = json.loads(clipquiz(project.folder, "status", "--json").stdout)["videos"]
    assert (part["name"], full["name"], full["damaged"]) == ("v_abc (part).mkv", "v_abc.mkv", False)


def test_folders_tell_many_files_of_one_name_apart():
    paths = [f"{number}/rgb/video.mp4" for number in range(5000)]
    names = VideoNames(Known(path, path, f"/data/{path}") for path in paths)
    assert [names.find(path.removesuffix(".mp4"), "") for path in paths] == paths


def test_a_part_that_an_export_cut_out_still_means_its_video():
    cut = f"out-clips/{cut_name('talks/v_long.mkv', '0123abcd' * 8, 30, 61.5)}"
    assert could_mean(cut, "talks/v_long.mkv") and not could_mean(cut, "talks/other.mkv")
