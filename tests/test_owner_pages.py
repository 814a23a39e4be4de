"""The owner's pages in Chromium."""

import json

import pytest
from playwright.sync_api import expect

from benchmarks.harness import serving
from gpn.hub import fetch_model
from gpn.options import DEFAULT_CHECKING_MODEL, DEFAULT_MODEL, DEFAULT_RANKING_MODEL
from gpn.video.drawing import Scene
from tests.conftest import use_tiny_models
from tests.making_videos import write_video
from tests.reviewing import review_in_house_style

LONG = {"timeout": 600_000}


def test_with_no_videos_it_opens_on_uploads_a_folder_and_samples(page, tmp_path, tiny_models):
    use_tiny_models(tmp_path / "p", tiny_models)
    upload = write_video(tmp_path / "upload.avi", codec="mpeg4")
    (tmp_path / "bad.mp4").write_text("hello")
    write_video(tmp_path / "my videos/own.mp4")
    with serving(tmp_path / "p") as server:
        page.goto(server.link)
        page.locator("input[type=file]").set_input_files([upload, tmp_path / "bad.mp4"])
        expect(page.get_by_role("row", name="bad.mp4")).to_contain_text("not a video", **LONG)
        expect(page.get_by_role("row", name="upload.avi")).to_contain_text("0:04", **LONG)

        folder = page.get_by_label("Or name a folder")
        folder.fill(str(tmp_path / "nowhere"))
        folder.press("Enter")
        expect(page.get_by_text("There is no file or folder")).to_be_visible()
        folder.fill(f'"{tmp_path / "my videos"}"')
        page.get_by_role("button", name="Add folder").click()
        page.get_by_role("button", name="Add sample clips").click()
        page.get_by_role("link", name="Review 14 clips").click(**LONG)
        expect(page.locator("#pairs .pair").first).to_be_visible()


def test_a_fine_tune_is_started_cancelled_run_and_rolled_back(project, client, page):
    with serving(project.folder) as server:
        page.request.get(server.link)
        page.goto(f"{server.address}/owner/fine-tune")
        start = page.get_by_role("button", name="Fine-tune")
        expect(page.get_by_text("needs 20 more confirmed pairs")).to_be_visible()
        expect(start).to_be_disabled()
        review_in_house_style(client)
        start.click()
        page.get_by_role("button", name="Cancel").click()
        expect(page.get_by_text("Cancelled.")).to_be_visible()

        start.click()
        expect(page.get_by_role("heading", name="Version 1 went live")).to_be_visible(
            timeout=90_000
        )
        expect(page.get_by_text("Training loss")).to_be_visible()
        expect(page.get_by_text("Device: ")).not_to_contain_text("not known")
        page.get_by_role("button", name="Roll back to version 0").click()
        expect(page.get_by_text("Version 0 (live)")).to_be_visible()
        page.get_by_role("button", name="Make live").click()
        expect(page.get_by_role("row", name="Version 1 (live)")).to_contain_text("by hand")


@pytest.mark.real_models
def test_the_whole_job_with_the_real_models(page, tmp_path, monkeypatch):
    for name in (DEFAULT_MODEL, DEFAULT_RANKING_MODEL, DEFAULT_CHECKING_MODEL):
        fetch_model(name)
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")  # once they are downloaded, it needs no network
    scenes = {f"{seed}.mp4": Scene.random(seed) for seed in range(4)}
    for name, scene in scenes.items():
        scene.write(tmp_path / "videos" / name)

    with serving(tmp_path / "p", tmp_path / "videos") as server:
        page.goto(server.link)
        for _ in scenes:
            page.wait_for_selector("#work:visible", **LONG)
            name = page.inner_text("#clip-name")
            count = page.locator("#pairs .pair").count()
            assert count >= 5
            page.keyboard.type("nWhich way does it go?")
            page.keyboard.press("Tab")
            page.keyboard.type(f"{scenes[name].direction}\n")
            page.keyboard.type("nHow many can you count?")
            page.keyboard.press("Tab")
            page.keyboard.type(f"{scenes[name].count} in all\n")
            page.keyboard.type("a" * count)
        expect(page.get_by_text("Every clip is reviewed")).to_be_visible(timeout=30_000)

        page.get_by_role("navigation").get_by_role("link", name="Export").click()
        with page.expect_download() as download:
            page.get_by_role("link", name="Download").click()
        records = json.loads(download.value.path().read_bytes())
        assert {record["status"] for record in records} == {"accepted", "written"}
        said = {
            name: " ".join(f"{r['question']} {r['answer']}" for r in records if r["video"] == name)
            for name in scenes
        }
        assert sum(scene.thing in said[name] for name, scene in scenes.items()) >= 3
        assert sum(scene.color in said[name] for name, scene in scenes.items()) >= 3

        page.get_by_role("link", name="Fine-tune").click()
        page.get_by_role("button", name="Fine-tune").click()
        expect(page.get_by_text("Training: ")).to_contain_text("left", **LONG)
        expect(page.get_by_role("heading", name="Version 1 did not go live")).to_be_visible(**LONG)
        figures = page.get_by_role("row", name="what people wrote (nats").get_by_role("cell")
        before, after = map(float, figures.all_inner_texts()[1:])
        assert after > before
        page.get_by_role("button", name="Make live").click()
        page.get_by_role("button", name="Roll back to version 0").click()
        expect(page.get_by_text("Version 0 (live)")).to_be_visible()
