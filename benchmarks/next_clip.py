"""Key press to next clip, for a study worker with latency and 10 Mbit/s."""

import tempfile
import time
from pathlib import Path
from statistics import median
from typing import Any

from app.jobs import Job
from app.library import add_videos, request_add
from app.project import Project
from benchmarks.harness import SCREEN, chromium, serving
from benchmarks.study import open_study
from db import clips

_PAIRS_PER_CLIP = 1  # the hardest case: the next clip has only one second to arrive
_MOST_CHANGES = 20


def run(videos: Path, latency_ms: int) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        Path(folder, "settings.toml").write_text('ranking_model = "/no/model"', encoding="utf-8")
        project = Project(Path(folder))
        Job(project, request_add(project, [videos])).run(add_videos)
        with project.db.write() as connection:
            secret = open_study(connection, project.line, _PAIRS_PER_CLIP)
            changes = min(_MOST_CHANGES, clips.counts(connection)["total"] - 1)
        with serving(project.folder, "--port", "0") as server:
            time.sleep(10)  # for the model worker's start
            page = browser.new_page(viewport=SCREEN)
            page.add_init_script(path=Path(__file__).with_name("stopwatch.js"))
            link = {"latency": latency_ms, "downloadThroughput": 1.25e6, "uploadThroughput": 6e5}
            session = page.context.new_cdp_session(page)
            session.send("Network.enable")
            session.send("Network.emulateNetworkConditions", {"offline": False, **link})
            page.goto(f"{server.address}/join/{secret}?PROLIFIC_PID=worker")
            began = time.perf_counter()
            page.click("text=I agree")
            page.wait_for_function("document.querySelector('video.current')?.readyState >= 2")
            first = time.perf_counter() - began
            for done in range(changes):
                page.wait_for_timeout(1000)
                page.keyboard.press("a")
                page.wait_for_function(f"switchTimes.length > {done}", polling=100)
            times = page.evaluate("switchTimes")
        project.db.close()
    return {
        "first_clip_s": round(first, 1),
        "clip_changes": len(times),
        "next_clip_median_ms": round(median(times), 1),
        "next_clip_slowest_ms": round(max(times), 1),
    }
