"""Reviewing dialogs and wrong options in Chromium, against the real server and worker."""

import json
import os
from pathlib import Path

from playwright.sync_api import expect

from app.project import Project
from benchmarks.harness import serving
from db import clips
from tests.conftest import clipquiz, use_tiny_models
from tests.test_dialogs import work
from tests.test_review_screen import HOSTILE, open_review, press
from tests.test_wrong_options import rows

WORKER_MS = 120_000


def picture(page, name):
    if folder := os.environ.get("CLIPQUIZ_SCREENSHOTS"):
        page.screenshot(path=Path(folder, f"{name}.png"))


def test_a_file_is_imported_from_the_page_and_its_wrong_options_are_fixed(
    tmp_path, tiny_models, drawn_videos, page
):
    use_tiny_models(folder := tmp_path / "p", tiny_models)
    clipquiz(folder, "add", drawn_videos / "00.mp4")
    with Project(folder).db.write() as connection:
        clips.want(connection, [])
    (tmp_path / "bad.csv").write_text("video,question,answer\n00,Who?,\n")
    (tmp_path / "a.csv").write_text("video,question,answer\n00,What is on the ground?,grass\n")
    with serving(folder) as server:
        page.goto(server.link)
        page.goto(f"{server.address}/owner/")
        page.get_by_text("Import pairs, dialogs or captions").click()
        for name, said in (("bad.csv", "imported. bad.csv, row 2"), ("a.csv", "Imported 1 pair.")):
            page.locator("input[type=file]").last.set_input_files(tmp_path / name)
            expect(page.get_by_text(said)).to_be_visible(timeout=20_000)
        page.get_by_label("Wrong options for confirmed pairs").check()
        expect(page.get_by_text("Review 1 clip")).to_be_visible(timeout=WORKER_MS)
        picture(page, "videos")
        open_review(page, server)
        picture(page, "options")
        press(page, "e")
        page.keyboard.type("sand | snow | mud")
        press(page, "Enter")
        expect(page.locator("#notice")).to_contain_text("4 different")
        page.keyboard.type(" | ice")
        press(page, "Enter")
        expect(page.locator("#waiting h1")).to_have_text("Every clip is reviewed", timeout=20_000)
    assert rows(Project(folder)) == [(["sand", "snow", "mud", "ice"], True)]


def test_a_dialog_is_corrected_written_again_answered_live_and_exported(dialog_project, page):
    with serving(dialog_project.folder) as server:
        open_review(page, server)
        rounds, name = page.locator("#pairs .round"), page.inner_text("#clip-name")
        expect(rounds).to_have_count(10)
        press(page, "a", "r", "e")
        page.keyboard.type("a dog is chasing a cat")
        press(page, "Enter", "d")
        expect(rounds).to_have_count(3)
        expect(page.locator("#writing")).to_be_visible()
        press(page, " ")  # the screen goes on working
        expect(page.locator("#pause-label")).to_have_text("Play")
        expect(page.locator("#pairs .description")).to_be_visible(timeout=WORKER_MS)
        expect(rounds).to_have_count(11)
        picture(page, "dialog")

        press(page, *"a" * 6, "l")
        expect(page.locator("#save-state")).to_have_text("All saved")
        page.goto("about:blank")
        page.wait_for_timeout(1500)  # a slow reload, in which the model must not take over
        page.go_back()
        expect(page.locator("#clip-name")).to_have_text(name)
        expect(page.locator("#pairs #blind input")).to_be_focused(timeout=WORKER_MS)
        page.keyboard.type("a slip")
        press(page, "Enter")
        page.locator("#work [data-do=undo]").click()
        expect(page.locator("#pairs #blind input")).to_have_value("a slip")
        page.locator("#pairs #blind input").fill("")
        for answer in (HOSTILE, "a second of mine"):
            expect(page.locator("#pairs #blind input")).to_be_focused(timeout=WORKER_MS)
            picture(page, "dialog-live")
            page.keyboard.type(answer)
            press(page, "Enter")
            expect(page.locator("#pairs .edited").last).to_contain_text(answer)
        expect(page.locator("#pairs .description")).to_be_visible(timeout=WORKER_MS)
        press(page, "q")
        picture(page, "dialog-description")
        page.keyboard.type("A dog chases a cat.")
        press(page, "Enter")
        expect(page.locator("#clip-name")).not_to_have_text(name)
        expect(page.locator("#save-state")).to_have_text("All saved")

        page.goto(f"{server.address}/owner/export")
        with page.expect_download() as download:
            page.get_by_text("Download 1 dialog").click()
        picture(page, "dialog-export")
        (dialog,) = json.loads(Path(download.value.path()).read_bytes())["dialogs"]
    answers = [turn["answer"] for turn in dialog["dialog"]]
    assert len(answers) == 10 and dialog["summary"] == "A dog chases a cat."
    assert [answers[1], *answers[8:]] == ["a dog is chasing a cat", HOSTILE, "a second of mine"]


def test_typing_before_the_question_is_no_shortcut_and_a_reload_keeps_the_clip(
    dialog_project, page
):
    with serving(dialog_project.folder, "--no-workers") as server:
        open_review(page, server)
        name = page.inner_text("#clip-name")
        press(page, "l", "f", "s")
        expect(page.locator("#writing")).to_contain_text("Q-BOT is thinking")
        expect(page.locator("#flag-dialog")).to_be_hidden()
        press(page, "Escape")
        expect(page.locator("#save-state")).to_have_text("All saved")
        page.reload()
        expect(page.locator("#writing")).to_contain_text("The agents are writing")
        expect(page.locator("#clip-name")).to_have_text(name)
        work(dialog_project)
        expect(page.locator("#pairs .pending")).to_have_count(11)
