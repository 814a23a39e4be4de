"""The compact backbone, evaluation and the experiments, through the commands and pages."""

import json
import shutil

import pandas as pd
import pytest
from playwright.sync_api import expect

from app.model_service import ModelService
from app.project import Project
from benchmarks.harness import serving
from benchmarks.random_models import true_pairs
from db import clips
from gpn.errors import VideoError
from gpn.records import Cue
from gpn.video.drawing import Scene
from tests.conftest import CLIP_COUNT, clipquiz, exported, use_tiny_models, write_settings
from tests.tiny_models import make_paper_models

COMPACT = ("--backbone", "compact")
METRICS = {f"bleu_{order}" for order in range(1, 5)} | {"rouge_l", "cider", "meteor"}


@pytest.fixture(scope="module")
def paper_models(tmp_path_factory):
    return make_paper_models(tmp_path_factory.mktemp("paper"))


@pytest.fixture
def without_java(monkeypatch):
    monkeypatch.setattr("gpn.evaluation.metrics.has_java", lambda: False)


def change_settings(project, **values):
    write_settings(project.folder, **vars(project.settings) | values)


def truth_file(path, seeds):
    records = [
        {"video": f"{seed:02}.mp4", "question": p.question, "answer": p.answer, "type": p.type}
        for seed in seeds
        for p in true_pairs(Scene.random(seed))
    ]
    path.write_text(json.dumps(records))
    return path


def test_an_owner_with_no_labels_starts_pretrained_and_switches(project, tmp_path):
    assert "Train it first" in clipquiz(project.folder, "use", "compact", fails=True).stderr
    assert "Train it first" in clipquiz(project.folder, "propose", *COMPACT, fails=True).stderr
    change_settings(project, pseudo_label_threshold=0.3, compact_steps=120)
    before = exported(project, "pending")
    assert "Version 1 is now live" in clipquiz(project.folder, "train", *COMPACT).stdout

    clipquiz(project.folder, "use", "compact")
    Scene.random(50).write(tmp_path / "new.mp4", seconds=1)
    clipquiz(project.folder, "add", tmp_path / "new.mp4")
    clipquiz(project.folder, "propose")
    new = [record for record in exported(project, "pending") if record not in before]
    assert {(record["video"], record["origin"]) for record in new} == {("new.mp4", "gpn:v1")}
    assert {r["question"] for r in new} & {r["question"] for r in before}

    clipquiz(project.folder, "propose", "--again")
    assert {record["origin"] for record in exported(project, "pending")} == {"gpn:v1"}
    clipquiz(project.folder, "rollback")
    assert (
        json.loads(clipquiz(project.folder, "status", "--json").stdout)["backbone"] == "pretrained"
    )


@pytest.mark.parametrize("backbone", ["pretrained", "compact", "paper"])
def test_evaluate_prints_every_figure(project, tmp_path, paper_models, without_java, backbone):
    clipquiz(project.folder, "import", truth_file(tmp_path / "a.json", range(CLIP_COUNT)))
    chosen = ("--backbone", "pretrained") if backbone == "pretrained" else COMPACT
    if backbone != "pretrained":
        change_settings(
            project,
            compact_steps=100,
            compact_preset="paper" if backbone == "paper" else "default",
            frame_model=paper_models["frames"],
            object_detector=paper_models["detector"],
        )
        clipquiz(project.folder, "train", *chosen)
    figures = json.loads(clipquiz(project.folder, "evaluate", "--json", *chosen).stdout)
    assert figures.keys() >= METRICS | {"answer_accuracy", "distinct_questions"}
    assert (figures["clips"], figures["reference_pairs"], figures["meteor"]) == (3, 24, None)
    assert figures["bleu_1"] > 0.4 and figures["answer_accuracy_by_type"]["object"] == 1

    file = truth_file(tmp_path / "b.json", [0])
    assert "it needs Java" in clipquiz(project.folder, "evaluate", file, *chosen).stdout


def test_the_pages_train_switch_and_evaluate(project, page, tmp_path):
    clipquiz(project.folder, "import", truth_file(tmp_path / "a.json", range(CLIP_COUNT)))
    change_settings(project, compact_steps=60)
    with serving(project.folder) as server:
        page.request.get(server.link)
        page.goto(f"{server.address}/owner/fine-tune")
        page.get_by_text("Compact: fast").click()
        page.get_by_role("button", name="Fine-tune").click()
        page.get_by_role("button", name="Propose with this network").click(timeout=120_000)
        expect(page.get_by_text("The compact network is proposing")).to_be_visible()

        page.get_by_role("link", name="Evaluation").click()
        expect(page.get_by_label("Compact: fast")).to_be_checked()
        page.locator("input[type=file]").set_input_files(truth_file(tmp_path / "b.json", [0, 1]))
        expect(page.get_by_label("b.json")).to_be_visible()
        page.get_by_role("button", name="Evaluate").click()
        expect(page.get_by_text("Version 1 (compact) against b.json")).to_be_visible(
            timeout=120_000
        )
        expect(page.get_by_role("row", name="Accuracy, object")).to_contain_text("100.0%")


def test_the_experiments_write_tables_and_plots_and_resume(
    project, tmp_path, paper_models, without_java
):
    change_settings(
        project,
        compact_steps=2,
        frame_model=paper_models["frames"],
        object_detector=paper_models["detector"],
    )
    clipquiz(project.folder, "import", truth_file(tmp_path / "a.json", range(CLIP_COUNT)))
    captions = [{"video": f"{seed:02}.mp4", "caption": "a toy moves"} for seed in range(CLIP_COUNT)]
    (tmp_path / "captions.json").write_text(json.dumps(captions))
    out = tmp_path / "out"
    command = ["experiments", out, "--seeds", 1, "--text-model", paper_models["t5"]]
    clipquiz(project.folder, "import", tmp_path / "captions.json")
    clipquiz(project.folder, *command, "--test", truth_file(tmp_path / "test.json", [0, 1]))

    tables = (out / "tables.md").read_text(encoding="utf-8")
    assert "Trained on 80 pairs of 10 clips, tested on 16 pairs of 2 clips" in tables
    assert (
        len(pd.read_csv(out / "questions.csv")) == 14
        and len(pd.read_csv(out / "answers.csv")) == 3 * 22 + 1
    )
    assert {path.name for path in out.glob("*.png")} == {"loss-weights.png", "downstream.png"}

    (out / "runs" / "No-frames-seed-0.json").unlink()
    dates = {path: path.stat().st_mtime_ns for path in (out / "runs").iterdir()}
    clipquiz(project.folder, *command, "--test", tmp_path / "test.json")
    assert (out / "tables.md").read_text(encoding="utf-8") == tables
    assert all(path.stat().st_mtime_ns == date for path, date in dates.items())
    assert "other pairs" in clipquiz(project.folder, *command, fails=True).stderr


SRT = "\ufeff1\r\n00:00:01,000 --> 00:00:02,500\r\n<i>Hello there</i>\r\n"
VTT = "WEBVTT\n\n00:01.000 --> 00:02.500\nHello there\n"
TVQA = '{"vid_name": "a", "sub": [{"text": "Hello there", "start": 1, "end": 2.5}]}\n'


@pytest.mark.parametrize(
    ("name", "text"), [("a.srt", SRT), ("a.vtt", VTT), ("tvqa.jsonl", TVQA), ("a.srt", "nonsense")]
)
def test_subtitles_are_found(tmp_path, drawn_videos, tiny_models, name, text):
    (tmp_path / name).write_bytes(text.encode())
    collection = str(tmp_path / name) if name.endswith("jsonl") else ""
    use_tiny_models(tmp_path / "p", tiny_models, subtitles=collection)
    clipquiz(tmp_path / "p", "add", shutil.copy(drawn_videos / "00.mp4", tmp_path / "a.mp4"))
    project = Project(tmp_path / "p")
    with project.db.read() as connection:
        clip = ModelService(project).clip(*clips.usable(connection))
    if text == "nonsense":
        with pytest.raises(VideoError, match="not a subtitle file"):
            clip.subtitles()
    else:
        assert clip.subtitles() == [Cue(1, 2.5, "Hello there")]
