"""The review screen in Chromium, against the real server."""

import json

import pytest
from playwright.sync_api import expect

from app.project import Project
from benchmarks.harness import SCREEN, serving
from tests.conftest import clipquiz, exported, write_settings
from tests.making_videos import numbered, write_video

HOSTILE = "<img src=x onerror=alert(1)> ${6*7} {{7*6}} $&"


def open_review(page, server):
    page.goto(server.link)
    page.wait_for_selector("#pairs .pair")
    page.wait_for_function("document.querySelector('video.current').readyState >= 2")


@pytest.fixture
def server(project, page):
    with serving(project.folder) as server:
        open_review(page, server)
        yield server


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def saved(page, project, status="curated"):
    expect(page.locator("#save-state")).to_have_text("All saved", timeout=20_000)
    return exported(project, status)


def video(page, name):
    return page.evaluate(f"document.querySelector('video.current').{name}")


def finish_clip(page):
    name = page.inner_text("#clip-name")
    press(page, *"a" * page.locator("#pairs .pending").count())
    expect(page.locator("#clip-name")).not_to_have_text(name)
    return name


def test_a_clip_is_reviewed_by_keys(project, page, server):
    rows = page.locator("#pairs .pair")
    questions = rows.locator(".question").all_inner_texts()
    for element in [*rows.all(), *page.locator("#work button:visible").all()]:
        box = element.bounding_box()
        assert box["y"] + box["height"] <= SCREEN["height"]
    assert page.evaluate("pairs.scrollHeight <= pairs.clientHeight")

    press(page, "a", "r", "2", "e")
    page.keyboard.type("arrant fuss")  # every letter is also a shortcut
    press(page, "Enter", "q", "Escape", "n")
    page.keyboard.type("How many suns are there?")
    press(page, "Tab", "1", "Enter")
    by_question = {record["question"]: record for record in saved(page, project)}
    assert {q: r["status"] for q, r in by_question.items()} == {
        questions[0]: "accepted",
        questions[3]: "edited",
        "How many suns are there?": "written",
    }
    assert by_question[questions[3]]["answer"] == "arrant fuss"
    expect(rows.nth(2)).to_contain_text("Rejected: wrong answer")

    press(page, "u", "Control+z")
    expect(rows).to_have_count(len(questions))
    assert len(saved(page, project)) == 1

    first = finish_clip(page)
    press(page, "u")
    expect(page.locator("#clip-name")).to_have_text(first)
    expect(page.locator("#pairs .pending")).to_have_count(1)


def test_a_clip_is_reviewed_by_mouse(project, page, server):
    rows = page.locator("#pairs .pair")
    rows.nth(2).get_by_label("Accept").click()
    rows.nth(0).locator(".question").click()
    page.get_by_role("button", name="Mismatch").click()
    rows.nth(1).get_by_label("Edit").click()
    page.get_by_label("Type", exact=True).select_option("temporal")
    page.get_by_role("button", name="Pause").click()
    page.locator("#seek").click()
    page.get_by_role("button", name="Span starts here").click()
    page.get_by_role("button", name="Save").click()
    edited, accepted = saved(page, project)
    assert (edited["type"], edited["end"], accepted["status"]) == ("temporal", 4, "accepted")
    assert edited["start"] == pytest.approx(2, abs=0.1)

    page.get_by_role("button", name="Flag").click()
    page.get_by_label("Reason").fill("too dark")
    press(page, "Enter")
    expect(page.locator("#notice")).to_have_text("Clip flagged.")
    saved(page, project)
    page.get_by_role("link", name="Videos").click()
    expect(page.get_by_text("Flagged: too dark")).to_be_visible()


def test_a_double_click_on_the_last_pair_judges_nothing_on_the_next_clip(project, page, server):
    expect(page.locator("#stage video")).to_have_count(2)
    count = page.locator("#pairs .pair").count()
    press(page, *"a" * (count - 1))
    page.get_by_role("button", name="A Accept").dblclick()
    assert len(saved(page, project)) == count


def test_the_player_steps_seeks_and_keeps_its_speed(project, page, server):
    press(page, "Space", "ArrowLeft", "ArrowLeft", "ArrowLeft", "ArrowLeft", "ArrowRight", ".")
    assert video(page, "paused") and video(page, "currentTime") == pytest.approx(1.3)  # 5 a second
    press(page, "i", "ArrowRight", ",", "o", "a")
    assert [(r["start"], r["end"]) for r in saved(page, project)] == [(1.3, 2.1)]

    press(page, "+", "+")
    finish_clip(page)
    assert video(page, "playbackRate") == 2 and not video(page, "paused")
    press(page, "a")
    name = page.inner_text("#clip-name")
    page.get_by_role("button", name="Theme").click()
    page.reload()
    expect(page.locator("#clip-name")).to_have_text(name)
    expect(page.locator("#pairs .accepted")).to_have_count(1)
    expect(page.locator("body")).to_contain_class("dark")
    assert video(page, "playbackRate") == 2


def test_verdicts_outlive_a_lost_connection_and_a_reload(project, page, server):
    page.on("dialog", lambda dialog: dialog.accept())
    expect(page.locator("#stage video")).to_have_count(2)
    page.route("**/api/events", lambda route: route.abort())
    count = page.locator("#pairs .pair").count()
    finished = finish_clip(page)  # the next clip was prefetched
    expect(page.locator("#save-state")).to_contain_text(f"{count} unsaved (no connection)")
    page.reload()
    expect(page.locator("#save-state")).to_contain_text(f"{count} unsaved")
    expect(page.locator("#pairs .pair").first).to_be_visible()
    assert page.inner_text("#clip-name") != finished and exported(project) == []
    page.unroute("**/api/events")
    assert len(saved(page, project)) == count


def test_two_tabs_get_different_clips_and_skipped_ones_come_back(page, server):
    other = page.context.new_page()
    open_review(other, server)
    theirs = other.inner_text("#clip-name")
    seen = set()
    for _ in range(10):
        seen.add(name := page.inner_text("#clip-name"))
        press(page, "s")
        expect(page.locator("#clip-name:visible").filter(has_text=name)).to_have_count(0)
        page.wait_for_selector("#work:visible, [data-do=reviewSkipped]:visible")
    assert len(seen) == 10 and theirs not in seen
    page.get_by_role("button", name="Review skipped clips").click()
    expect(page.locator("#clip-name")).to_be_visible()
    assert page.inner_text("#clip-name") in seen


def test_the_pretesters_answer_is_one_key_and_users_text_stays_text(project, page, tmp_path):
    video_file = write_video(tmp_path / "${6*7} {{7*6}} &amp;.mp4")
    record = {"video": video_file.name, "question": "What is on the ground?", "answer": HOSTILE}
    (tmp_path / "a.jsonl").write_text(json.dumps(record))
    fresh = tmp_path / "fresh"
    write_settings(fresh, **vars(project.settings) | {"pairs_per_clip": 1})
    clipquiz(fresh, "add", video_file)
    clipquiz(fresh, "import", tmp_path / "a.jsonl", "--pending")
    clipquiz(fresh, "propose")
    with serving(fresh) as server:
        open_review(page, server)
        expect(page.locator("#clip-name")).to_have_text(video_file.name)
        page.get_by_text(HOSTILE).click()
        press(page, "t")
        assert [each["answer"] for each in saved(page, Project(fresh))] == ["grass"]
        press(page, "u")
        press(page, "a")
        saved(page, Project(fresh))
        page.get_by_role("link", name="Videos", exact=True).click()
        expect(page.get_by_role("cell", name=video_file.name, exact=True)).to_be_visible()
        page.get_by_role("link", name="Export").click()
        expect(page.locator("pre")).to_contain_text(HOSTILE)


def test_a_clip_of_a_long_video_loops_within_its_span(page, tmp_path):
    source = write_video(
        tmp_path / "long.mp4", range(70), rate=1, draw=lambda n: numbered(10 if n < 25 else 100)
    )
    record = {"video": "long.mp4", "question": "Why?", "answer": "so", "start": 30, "end": 40}
    (tmp_path / "a.jsonl").write_text(json.dumps(record))
    write_settings(tmp_path / "fresh", model=str(tmp_path / "no/such/model"))
    clipquiz(tmp_path / "fresh", "add", source)
    clipquiz(tmp_path / "fresh", "import", tmp_path / "a.jsonl", "--pending")
    with serving(tmp_path / "fresh") as server:
        open_review(page, server)
        assert 25 <= video(page, "currentTime") < 35
        page.evaluate("document.querySelector('video.current').currentTime = 69.8")
        page.wait_for_function("document.querySelector('video.current').currentTime < 30")
        assert video(page, "currentTime") >= 25
        press(page, "a")
        expect(page.get_by_text("is not a folder")).to_be_visible(timeout=60_000)
