"""What a user waits for, from a warm start on a new project."""

import tempfile
import time
from pathlib import Path
from statistics import median
from typing import Any

import psutil
from playwright.sync_api import Page

from benchmarks.harness import SCREEN, chromium, serving
from gpn.hub import fetch_model
from gpn.options import DEFAULT_CHECKING_MODEL, DEFAULT_MODEL, DEFAULT_RANKING_MODEL

_WAIT_MS = 600_000


def run(videos: Path) -> dict[str, Any]:
    for name in (DEFAULT_MODEL, DEFAULT_RANKING_MODEL, DEFAULT_CHECKING_MODEL):
        fetch_model(name)
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        page = browser.new_page(viewport=SCREEN)
        page.add_init_script(path=Path(__file__).with_name("stopwatch.js"))
        began = time.perf_counter()
        with serving(Path(folder), videos) as server:
            page.goto(server.link, wait_until="commit")
            page.wait_for_selector("#review")
            page_up = time.perf_counter() - began
            page.wait_for_selector("#pairs .pair", timeout=_WAIT_MS)
            first_pairs = time.perf_counter() - began
            times = _review_everything(page)
            web = psutil.Process(server.process.pid)
            return {
                "page_up_s": round(page_up, 1),
                "first_pairs_s": round(first_pairs, 1),
                "clip_changes": len(times),
                "next_clip_median_ms": round(median(times), 1),
                "next_clip_slowest_ms": round(max(times), 1),
                "web_process_mb": web.memory_info().rss // 10**6,
                "workers_mb": sum(child.memory_info().rss for child in web.children()) // 10**6,
            }


def _review_everything(page: Page) -> list[float]:
    """Accept every pair while the model is still at work, never getting ahead of it."""
    settled = """() => document.querySelectorAll('#stage video:not(.current)')
        .length > (switchTimes.length ? 1 : 0)
        || document.querySelector('#queue-state').textContent === '1 clip to review'"""
    while True:
        page.wait_for_function(settled, timeout=_WAIT_MS, polling=100)
        if page.inner_text("#queue-state") == "1 clip to review":
            return page.evaluate("switchTimes")
        page.wait_for_timeout(1000)  # watching
        for _ in range(page.locator("#pairs .pending").count()):
            page.keyboard.press("a", delay=50)
        page.wait_for_timeout(500)
