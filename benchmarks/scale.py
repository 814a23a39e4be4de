"""What reviewers and the owner wait for, in a small project and in one a hundred times as large."""

import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import httpx
import psutil
from sqlalchemy import text

from app.project import Project
from app.text_search import index_text
from benchmarks.harness import CLIPQUIZ, seconds, serving
from benchmarks.reviewer import event, lease, send

_REPEATS = 40
# Ten pairs a clip. On every other clip, twenty workers have accepted them over a week.
_FILLING = """
INSERT INTO reviewers (name, via, role, excluded, created_at)
  SELECT 'w' || n, 'study', 'reviewer', 0, 0 FROM numbers WHERE n <= 20;
INSERT INTO videos (id, name, source, fingerprint, state, copied, partial, duration, frame_seconds,
    held_out, created_at)
  SELECT n, n || '.mp4', n || '.mp4', printf('%064d', n), 'ready', 1, 0, 10, 0.04, n % 4 = 1, 0
  FROM numbers WHERE n <= :clips;
INSERT INTO clips (id, video_id, start, "end", version_id, ranked_through, open_pairs, priority)
  SELECT n, n, 0, 10, 1, 0, 10 * (n % 2), n * 37 % 100 / 100.0 FROM numbers WHERE n <= :clips;
INSERT INTO pairs (id, key, video_name, clip_id, question, answer, type, origin, source, version_id,
    signals, agreement, status, verdict_id, votes)
  SELECT n, lower(hex(randomblob(16))), clip || '.mp4', clip,
    'What is person ' || n || ' holding in the kitchen?',
    iif(n % :clips = 0, 'a xylophone', 'cup ' || (n % 999)), 'object', 'gpn:v0', 'model', 1,
    '{"bias": 1}', n * 11 % 100 / 100.0, iif(clip % 2, 'pending', 'accepted'),
    iif(clip % 2, NULL, n), 1 - clip % 2
  FROM (SELECT n, (n + 9) / 10 AS clip FROM numbers WHERE n <= 10 * :clips);
INSERT INTO verdicts (id, key, pair_id, reviewer_id, action, seconds, unwatched, ruling, created_at)
  SELECT id, key, id, 3 + clip_id / 2 % 20, 'accept', 3, 0, 0, :now - 6e5 + 6e4 * id / :clips
  FROM pairs WHERE votes;
INSERT INTO votes SELECT pair_id, reviewer_id, id, 'work' FROM verdicts;
INSERT INTO assignments (clip_id, reviewer_id, kind, expires_at, skipped)
  SELECT id, 3 + id / 2 % 20, 'work', 0, 0 FROM clips WHERE id % 2 = 0
"""
_NUMBERS = """WITH RECURSIVE numbers(n) AS
  (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 10 * :clips) """


def run(small: int, large: int) -> dict[str, Any]:
    few, many = _measure(small), _measure(large)
    return {name: {"small": few[name], "large": many[name]} for name in few}


def fill(project: Project, clips: int) -> None:
    with project.db.write() as connection:
        for statement in _FILLING.split(";"):
            connection.execute(text(_NUMBERS + statement), {"clips": clips, "now": time.time()})


def _measure(clips: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        fill(project := Project(Path(folder)), clips)
        while index_text(project):
            pass
        project.db.close()
        figures = {
            f"{name}_ms": _median_ms(lambda name=name: _command(name, folder), 5)  # type: ignore[misc]
            for name in ("--help", "status")
        }
        with (
            serving(project.folder, "--port", "0", "--no-workers") as server,
            httpx.Client(base_url=server.address, trust_env=False, timeout=600) as client,
        ):
            client.get(server.link)
            figures |= _pages(client)
            figures["web_process_mb"] = (
                psutil.Process(server.process.pid).memory_info().rss // 10**6
            )
    return figures


def _command(name: str, folder: str) -> None:
    subprocess.run([CLIPQUIZ, "--project", folder, name], check=True, capture_output=True)


def _pages(client: Any) -> dict[str, float]:
    config = client.get("/owner/config").json()
    (plot,) = (
        c["id"] for c in config["components"] if c["props"].get("label") == "Confirmed pairs"
    )
    refresh = next(
        each["id"]
        for each in config["dependencies"]
        if plot in each["outputs"] and each["targets"][0][1] == "load"
    )

    def dashboard() -> None:
        asked = {"fn_index": refresh, "data": [], "session_hash": "a"}
        client.post("/owner/gradio_api/queue/join", json=asked).raise_for_status()
        with client.stream("GET", "/owner/gradio_api/queue/data?session_hash=a") as reply:
            done = next(line for line in reply.iter_lines() if "process_completed" in line)
        assert "reviewer-hour" in done, done

    def search(words: str, found: str) -> Callable[[], None]:
        def run() -> None:
            assert found in client.get("/dataset/", params={"text": words}).text

        return run

    first = seconds(dashboard)
    leased: list[Any] = []
    return {
        "first_dashboard_ms": round(1000 * first),
        "next_clip_ms": _median_ms(lambda: leased.extend(lease(client, str(len(leased)))["clips"])),
        "save_ms": _median_ms(
            lambda: send(client, event(clip := leased.pop(), "accept", clip["pairs"][0]))
        ),
        "dashboard_ms": _median_ms(dashboard, 10),
        "search_common_ms": _median_ms(search("holding kitchen", "cup 7")),
        "search_rare_ms": _median_ms(search("xylophone", "a xylophone")),
    }


def _median_ms(work: Callable[[], object], repeats: int = _REPEATS) -> float:
    return round(1000 * statistics.median(seconds(work) for _ in range(repeats)), 1)
