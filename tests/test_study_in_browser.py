"""A study from the owner's first click to the workers' completion codes, in Chromium."""

import os
import shutil
import socket
import subprocess
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect
from sqlalchemy import update

from benchmarks.harness import SCREEN, serving
from db.schema import assignments
from tests.conftest import exported
from tests.reviewing import eventually, set_campaign

HOSTILE = "<script>alert(1)</script> ${6*7} {{7*6}}"
WRONG = "a wrong answer"
TABLET = {"viewport": {"width": 820, "height": 1180}, "has_touch": True, "is_mobile": True}
NGINX = """
daemon off; pid nginx.pid; error_log stderr; events {{}}
http {{
  access_log off; client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .;
  uwsgi_temp_path .; scgi_temp_path .;
  server {{
    listen 127.0.0.1:{outer};
    location /quiz/ {{
      proxy_pass http://127.0.0.1:{inner};
      proxy_set_header Host $http_host;
      proxy_set_header X-Forwarded-For $remote_addr;
      proxy_set_header X-Forwarded-Proto $scheme;
      proxy_http_version 1.1;
      proxy_buffering off;
    }}
  }}
}}
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def behind_nginx(project, folder):
    if not (nginx := shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")):
        assert not os.environ.get("CI"), "CI must run the proxy test"
        pytest.skip("needs nginx")
    outer, inner = free_port(), free_port()
    (folder / "nginx.conf").write_text(NGINX.format(outer=outer, inner=inner))
    public = f"http://127.0.0.1:{outer}/quiz"
    with (
        subprocess.Popen([nginx, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as proxy,
        serving(project.folder, "--port", str(inner), "--public-url", public),
    ):
        try:
            yield public
        finally:
            proxy.terminate()


def shot(page, name):
    if folder := os.environ.get("CLIPQUIZ_SCREENSHOTS"):
        page.wait_for_timeout(700)
        page.screenshot(path=f"{folder}/{name}.png", full_page=True)


def open_pairs(page):
    return page.locator("#pairs .pending").count()


def prepare_checks(page):
    """Review three clips as the owner: one for practice, and two with gold and planted pairs."""
    for key in "pgg":
        name = page.inner_text("#clip-name")
        for _ in range(2 * (key == "g")):
            page.keyboard.press("w")
            if not page.input_value("#editor [name=question]"):  # its suggestions have run out
                page.keyboard.type("What is in the sky?")
            page.fill("#editor [name=answer]", f"{WRONG} {page.locator('#pairs .planted').count()}")
            page.keyboard.press("Enter")
        for number in range(open_pairs(page)):
            if number < 2:
                page.keyboard.press(key)
            if (key, number) == ("g", 1):
                shot(page, "marking")
            page.keyboard.press("a")
        expect(page.locator("#clip-name")).not_to_have_text(name)
    expect(page.locator("#save-state")).to_have_text("All saved")


def judge_clip(page, careful=True):
    """By the buttons alone, as on a tablet."""
    name = page.inner_text("#clip-name")
    for _ in range(open_pairs(page)):
        if page.locator("#blind").is_visible():
            page.fill("#blind input", "a guess")
            page.click("#blind button")
        wrong = careful and WRONG in page.inner_text("#pairs [aria-current]")
        page.click(f"#judging > .buttons [data-do={'reject' if wrong else 'accept'}]")
    return name


def start(browser, link, worker_id, **device):
    page = browser.new_context(**device or {"viewport": SCREEN}).new_page()
    page.goto(link.replace("{{%PROLIFIC_PID%}}", worker_id))
    shot(page, "welcome")
    page.get_by_role("button", name="I agree").click()
    expect(page.locator("#banner")).to_contain_text("Practice", timeout=30_000)
    judge_clip(page)
    expect(page.locator("#pairs .feedback").first).to_have_text("Correct: this pair is right.")
    shot(page, "practice")
    page.get_by_role("button", name="Next clip").click()
    expect(page.locator("#banner")).to_be_empty()
    return page


def finish(page, careful=True):
    while True:
        page.wait_for_selector("#work:visible, [data-do=finish]:visible")
        if not page.locator("#work").is_visible():
            break
        judge_clip(page, careful)
    page.click("[data-do=finish]")
    expect(page.locator("#code")).to_be_visible()
    shot(page, "finished")
    code = page.inner_text("#code b")
    page.context.close()
    return code


def test_a_study_behind_a_proxy_with_careless_leaving_and_offline_workers(
    project, browser, page, tmp_path
):
    with behind_nginx(project, tmp_path) as public:
        page.goto(f"{public}/sign-in?key={project.owner_key}")
        page.get_by_role("link", name="Campaign").click()
        expect(page.get_by_label("Pairs for each participant")).to_have_value("120", timeout=30_000)
        page.get_by_label("Pairs for each participant").fill("30")
        page.get_by_label("Completion code").fill("DONE-42")
        page.get_by_role("button", name="Save settings").click()
        page.get_by_role("button", name="Make link").click()
        link = page.get_by_role("cell", name="/join/").inner_text()
        assert link.startswith(public)
        shot(page, "campaign")
        page.get_by_role("link", name="Review", exact=True).click()
        page.wait_for_selector("#pairs .pair")
        prepare_checks(page)
        page.goto("about:blank")
        set_campaign(project, check_share=0.5, blind_share=0.1, verdicts_per_pair=2)

        leaver = start(browser, link, "leaver")
        judge_clip(leaver)
        expect(leaver.locator("#save-state")).to_have_text("All saved")
        leaver.context.set_offline(True)  # so that not even its leases are given back
        leaver.context.close()
        with project.db.write() as connection:
            connection.execute(update(assignments).values(expires_at=0))

        assert finish(start(browser, link, HOSTILE), careful=False) == "DONE-42"

        commuter = start(browser, link, "commuter", **TABLET)
        assert commuter.evaluate("review.scrollWidth <= innerWidth")
        expect(commuter.locator("#stage video")).to_have_count(3)
        shot(commuter, "tablet")
        commuter.context.set_offline(True)
        for _ in range(2):
            judge_clip(commuter)
        expect(commuter.locator("#save-state")).to_contain_text("unsaved")
        expect(commuter.locator("[data-do=finish]")).to_be_hidden()
        commuter.context.set_offline(False)
        assert finish(commuter) == "DONE-42"

        page.goto(f"{public}/owner/dashboard")
        rows = page.get_by_role("row")
        expect(rows.filter(has_text=HOSTILE)).to_contain_text("accepts wrong pairs", timeout=30_000)
        expect(rows.filter(has_text="commuter")).to_contain_text("finished")
        expect(rows.filter(has_text="commuter")).not_to_contain_text("wrong")
        expect(rows.filter(has_text="leaver")).to_contain_text("active")
        shot(page, "dashboard")
        before = exported(project)
        assert WRONG not in str(exported(project, "all"))
        page.get_by_label("Worker", exact=True).click()
        page.get_by_role("option", name=HOSTILE).click()
        page.get_by_role("button", name="Exclude").click()
        eventually(lambda: len(exported(project)) < len(before), seconds=20)

        page.get_by_role("link", name="Dataset").click()
        page.locator("[data-play]").first.click()
        page.wait_for_function("document.querySelector('video').readyState >= 2")
        shot(page, "dataset")
        page.goto("about:blank")
