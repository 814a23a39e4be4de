"""Dialogs in a project: proposed, reviewed, written again, trained on, and in and out of files."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.model_service import ModelService
from app.project import Project
from app.proposing import next_task
from benchmarks.stories import Story
from db import versions
from gpn.dialog import moments
from gpn.models import Models
from gpn.records import DESCRIBE, Clip, Dialog, Turn
from gpn.video.sound import read_sound
from tests.conftest import clipquiz, exported, use_tiny_models
from tests.reviewing import (
    edit,
    event,
    join,
    lease,
    make_link,
    next_clip,
    send,
    set_campaign,
    signed_in_client,
)

AVSD = {
    "version": "0.1",
    "dialogs": [
        {
            "image_id": "00",
            "caption": "a toy moves .",
            "dialog": [
                {"question": "who is there ?", "answer": ["nobody .", "no one ."]},
                {"question": "and then ?", "answer": "__UNDISCLOSED__"},
            ],
        },
        {
            "image_id": "-late",
            "dialog": [{"question": "why ?", "answer": "007"}],
            "summary": "so .",
        },
        {"image_id": "01", "caption": "only this", "dialog": []},
    ],
}


def dialogs_of(project, status="curated", name="avsd"):
    path = project.folder.parent / "dialogs.json"
    clipquiz(project.folder, "export", path, "--format", name, "--status", status)
    found = json.loads(path.read_bytes())
    return found["dialogs"] if name == "avsd" else found


def load(project, content, *flags, fails=False):
    path = project.folder.parent / "given.json"
    path.write_text(json.dumps(content, indent=1), encoding="utf-8")
    return clipquiz(project.folder, "import", path, *flags, fails=fails).output


def work(project, tasks=99):
    service = ModelService(project)
    while tasks and (task := next_task(service, "dialogs")):
        task()
        tasks -= 1


def go_on(clip, wanted):
    return event(clip, "go_on", dialog=clip["pairs"][0]["dialog"], wanted=wanted)


def refreshed(client, clip):
    return lease(client, want=0, holding=[clip["id"]], refresh=clip["id"])["refreshed"]


def test_every_clip_gets_ten_different_scored_rounds_and_a_description(dialog_project):
    dialogs = dialogs_of(dialog_project, "pending")
    assert (
        len(dialogs) == 3 and not dialogs_of(dialog_project) and not exported(dialog_project, "all")
    )
    for dialog in dialogs:
        assert len({turn["question"] for turn in dialog["dialog"]}) == 10 and dialog["summary"]
        assert all(0 < turn["agreement"] < 1 for turn in dialog["dialog"])
    assert "for 0 clips" in clipquiz(dialog_project.folder, "propose", "--dialog").stdout
    assert next_task(ModelService(dialog_project)) is None  # and no pairs are wanted


def test_q_bot_is_shown_the_end_frames_and_the_dialog_and_nothing_else(tiny_models, tmp_path):
    read = []

    def frames(times):
        read.extend(times)
        return [Story.random(0).picture(time / 3) for time in times]

    def unheard():
        raise AssertionError("Q-BOT listened")

    backbone = Models(tiny_models, tmp_path).dialog_backbone("pretrained-dialog")
    agents, clip = backbone.load(None), Clip("a", 0, 3, frames, unheard, unheard)
    history = Dialog((Turn(moments.FIRST_MOMENT, "a dog is chasing a ball"),), caption="a secret")
    questioner = agents.questioner(clip)
    assert "dog" in questioner.ask(history, fine_tuned=False)
    assert "dog is chasing a ball" in questioner.describe(history, fine_tuned=False).lower()
    questioner.ask(history, fine_tuned=True)
    assert set(read) == {0.001, 2.998}
    assert questioner.asking(history) == questioner.asking(replace(history, caption=""))


def test_a_bot_hears_a_clip_with_sound_and_knows_a_silent_one(tiny_models, tmp_path):
    agents = Models(tiny_models, tmp_path).dialog_backbone("pretrained-dialog").load(None)
    for sound, answer in (("hum", "yes"), ("", "no, it is silent")):
        replace(story := Story.random(0), sound=sound).write(path := tmp_path / f"a{sound}.mp4")
        clip = Clip(
            path.stem,
            0,
            3,
            lambda times, story=story: [story.picture(time / 3) for time in times],
            read_sound=lambda path=path: read_sound(path, 0, 3),
        )
        assert (
            agents.answerer(clip)
            .answer(Dialog(), moments.ANY_SOUND, fine_tuned=False)
            .startswith(answer)
        )
    loud = np.abs(read_sound(tmp_path / "ahum.mp4", 2, 3)) > 0.1
    assert loud[:6000].any() and not loud[8000:].any()  # it stops at 2.4 s


def test_an_edit_has_the_later_rounds_written_again_and_keeps_what_was_judged(dialog_project):
    clip = next_clip(client := signed_in_client(dialog_project))
    first, second, third, *later = clip["pairs"]
    request = go_on(clip, "rest")
    judged = [event(clip, "accept", first), event(clip, "reject", third)]
    assert not send(client, *judged, edit(clip, second, answer="a dog is chasing a cat"), request)
    assert len(refreshed(client, clip)["pairs"]) == 3
    work(dialog_project, tasks=1)
    assert not send(client, request)  # sent again, it drops nothing
    now = refreshed(client, clip)
    assert len(now["pairs"]) == 4 and all(each["writing"] for each in now["dialogs"].values())
    assert "dog" in now["pairs"][3]["content"]["question"] and not dialogs_of(dialog_project)

    work(dialog_project)
    new = refreshed(client, clip)["pairs"][3:]
    assert not {turn["id"] for turn in new} & {turn["id"] for turn in later}
    send(
        client,
        *(event(clip, "accept", turn) for turn in new[:-1]),
        edit(clip, new[-1], answer="So."),
    )
    (dialog,) = dialogs_of(dialog_project)
    questions = [turn["question"] for turn in dialog["dialog"]]
    assert len(set(questions)) == 10 and third["content"]["question"] not in questions
    assert (dialog["dialog"][1]["answer"], dialog["summary"]) == ("a dog is chasing a cat", "So.")
    (talk,) = dialogs_of(dialog_project, name="llava")
    said = [turn["value"] for turn in talk["conversations"]]
    assert said[::2] == [f"<video>\n{questions[0]}", *questions[1:], DESCRIBE]


def test_a_dialog_left_in_live_mode_is_finished_for_the_next_reviewer(dialog_project):
    clip = next_clip(owner := signed_in_client(dialog_project))
    send(owner, go_on(clip, "round"))
    work(dialog_project)
    (asked,) = refreshed(owner, clip)["pairs"]
    send(owner, edit(clip, asked, answer="my own words"))
    lease(owner, want=0)
    work(dialog_project)
    other = join(owner, make_link(dialog_project, "invite"), "Other")
    (again,) = lease(other, prefer=clip["id"])["clips"]
    assert [turn["status"] for turn in again["pairs"]] == ["history"] + ["pending"] * 10
    assert again["pairs"][0]["content"]["answer"] == "my own words"


def test_a_dialog_that_others_judge_too_is_not_written_again(dialog_project):
    set_campaign(dialog_project, verdicts_per_pair=2)
    clip = next_clip(client := signed_in_client(dialog_project))
    assert send(client, go_on(clip, "rest")) and len(refreshed(client, clip)["pairs"]) == 11


def test_avsd_round_trips_with_its_variants_and_waits_for_videos(
    empty_project, drawn_videos, tmp_path
):
    clipquiz(empty_project.folder, "add", drawn_videos / "00.mp4")
    assert "Imported 3 dialogs. 2 waiting" in load(empty_project, AVSD)
    assert "Imported 0 dialogs. 3 already" in load(empty_project, AVSD)
    assert dialogs_of(empty_project) == AVSD["dialogs"][:1]
    clipquiz(
        empty_project.folder, "add", shutil.copy(drawn_videos / "02.mp4", tmp_path / "-late.mp4")
    )
    assert dialogs_of(empty_project) == AVSD["dialogs"][:2]
    dialogs_of(empty_project, "all")
    assert json.loads((tmp_path / "dialogs.json").read_bytes()) == AVSD
    assert "__UNDISCLOSED__" not in str(dialogs_of(empty_project, name="llava"))
    assert (
        "holds no dialogs" in clipquiz(empty_project.folder, "export", tmp_path / "a.json").stdout
    )


def test_the_published_avsd_file_round_trips(empty_project, shared_data, tmp_path):
    (source,) = (shared_data / "formats" / "avsd").glob("*.json")
    clipquiz(empty_project.folder, "import", source)
    dialogs_of(empty_project, "all")
    assert json.loads((tmp_path / "dialogs.json").read_bytes()) == json.loads(source.read_bytes())


TEXT = (
    st.text(st.characters(exclude_categories=["Cs", "Cc"]), min_size=1, max_size=12)
    .map(str.strip)
    .filter(bool)
)


@settings(max_examples=10)
@given(st.lists(st.fixed_dictionaries({"question": TEXT, "answer": TEXT}), min_size=1), TEXT)
def test_any_dialog_survives_avsd_and_then_llava(tmp_path_factory, rounds, summary):
    first, second = (Project(tmp_path_factory.mktemp("dialog") / "p") for _ in range(2))
    load(first, {"dialogs": [{"image_id": "a", "dialog": rounds, "summary": summary}]})
    load(second, dialogs_of(first, "all", "llava"))
    assert dialogs_of(second, "all") == [{"image_id": "a", "dialog": rounds, "summary": summary}]


def test_an_unreviewed_dialog_does_not_become_confirmed_by_a_round_trip(dialog_project, tmp_path):
    pending = {"dialogs": dialogs_of(dialog_project, "pending")}
    assert "Imported 0 dialogs" in load(dialog_project, pending)
    other = Project(tmp_path / "other")
    load(other, pending)
    assert {t["status"] for each in dialogs_of(other, "all") for t in each["dialog"]} == {"pending"}


@pytest.mark.parametrize(
    ("dialog", "cause"),
    [
        ({"dialog": []}, "dialog 2: image_id is missing"),
        ({"image_id": "a", "dialog": "text"}, "dialog 2: dialog must be a list"),
        ({"image_id": "a", "dialog": [{"question": "Who?"}]}, "dialog 2: answer: field required"),
    ],
)
def test_a_bad_dialog_is_named_and_nothing_is_imported(empty_project, dialog, cause):
    assert cause in load(empty_project, {"dialogs": [AVSD["dialogs"][0], dialog]}, fails=True)
    assert not dialogs_of(empty_project, "all")


def test_captions_are_imported_once_and_given_to_a_bot(
    dialog_project, tmp_path, drawn_videos, monkeypatch
):
    (tmp_path / "a.csv").write_text("Video;Caption\n05;a toy rolls by\n", encoding="utf-8")
    assert (
        "Imported 1 caption."
        in clipquiz(dialog_project.folder, "import", tmp_path / "a.csv").stdout
    )
    assert "1 already" in clipquiz(dialog_project.folder, "import", tmp_path / "a.csv").stdout
    clipquiz(dialog_project.folder, "add", drawn_videos / "05.mp4")
    service, shown = ModelService(dialog_project), []
    model = service.models.backbone("pretrained").model
    monkeypatch.setattr(
        model, "tokens", lambda text, own=model.tokens: shown.append(text) or own(text)
    )
    next_task(service, "dialogs")()
    assert any(text.startswith("a toy rolls by\n") for text in shown)


@pytest.fixture
def taught(tmp_path, tiny_models, drawn_videos):
    use_tiny_models(tmp_path / "p", tiny_models, compact_steps=2, learning_rate=0.01, epochs=1)
    clipquiz(tmp_path / "p", "add", *sorted(drawn_videos.iterdir())[:7])
    project = Project(tmp_path / "p")
    assert (
        "20 more confirmed turns"
        in clipquiz(project.folder, "train", "--dialog", fails=True).stderr
    )
    load(project, {"dialogs": [Story.random(seed).dialog(f"{seed:02}") for seed in range(7)]})
    return project


@pytest.mark.parametrize("backbone", ["pretrained", "compact"])
def test_confirmed_dialogs_train_either_backbone_which_then_proposes(taught, backbone):
    chosen = ["--dialog", "--backbone", backbone]
    assert "Version 1" in clipquiz(taught.folder, "train", *chosen).stdout
    with taught.db.read() as connection:
        report = versions.of_line(connection, taught.lines[f"{backbone}-dialog"])[1].report
    assert report["trained_on"] == {"human": 5 * 11}
    assert report["after"]["human"] > report["before"].get("human", -12)
    clipquiz(taught.folder, "promote", 1, *chosen)
    clipquiz(taught.folder, "use", backbone, "--dialog")
    work(taught, tasks=1)
    dialog, *_ = dialogs_of(taught, "pending")
    assert [turn["origin"] for turn in dialog["dialog"]] == ["dialog:v1"] * 10


def test_the_experiments_compare_the_agents_with_their_baselines(taught, tmp_path, monkeypatch):
    from gpn.experiments import dialogs

    kept = (dialogs.BASIC, dialogs.ANSWERER, dialogs.COOPERATIVE, "Separately trained", "No audio")
    monkeypatch.setattr(dialogs, "_RUNS", {name: dialogs._RUNS[name] for name in kept})
    monkeypatch.setattr("gpn.evaluation.metrics.has_java", lambda: False)
    clipquiz(taught.folder, "experiments", tmp_path / "out", "--dialog")
    tables = (tmp_path / "out" / "tables.md").read_text(encoding="utf-8")
    assert "5 dialogs of 5 clips, tested on 2 clips" in tables and "No audio" not in tables
    assert all(f"| {row} |" in tables for row in ("Cooperative | words", "Strong baseline"))
    assert "cider_by_start.10" in (tmp_path / "out" / "dialogs.csv").read_text(encoding="utf-8")


def test_a_late_verdict_does_not_put_a_replaced_turn_back(dialog_project):
    clip = next_clip(client := signed_in_client(dialog_project))
    send(client, go_on(clip, "rest"))
    work(dialog_project)
    assert not send(client, *(event(clip, "accept", turn) for turn in clip["pairs"]))
    assert [turn["status"] for turn in refreshed(client, clip)["pairs"]] == ["pending"] * 11


def test_two_workers_do_not_both_add_the_next_round(dialog_project, monkeypatch):
    clip = next_clip(client := signed_in_client(dialog_project))
    send(client, go_on(clip, "rest"))
    service = ModelService(dialog_project)
    encoded = service.encoded
    monkeypatch.setattr(service, "encoded", lambda *a: work(dialog_project, 1) or encoded(*a))
    next_task(service, "dialogs")()
    assert len(refreshed(client, clip)["pairs"]) == 1


def test_an_imported_dialog_is_not_written_again_and_its_id_names_no_other(dialog_project):
    own = AVSD["dialogs"][0] | {"id": "mine"}
    load(dialog_project, {"dialogs": [own]}, "--pending")
    other = own | {"summary": "another"}
    assert "a different dialog" in load(dialog_project, {"dialogs": [other]}, fails=True)
    client = signed_in_client(dialog_project)
    (clip,) = lease(client, prefer=1)["clips"]
    assert send(client, go_on(clip | {"pairs": clip["pairs"][-2:]}, "rest"))
    assert len(refreshed(client, clip)["pairs"]) == 13
