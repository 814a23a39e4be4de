"""A reviewer's response times with the machine idle, and while the real models propose."""

import statistics
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import Any

import httpx
import psutil

from app.project import Project
from app.status import counts
from benchmarks.harness import CLIPQUIZ, seconds, serving
from benchmarks.review_load import made_up_study
from benchmarks.reviewer import event, lease, send

_CLIPS = 60
_PAUSE = 0.1


def run(videos: Path) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        made_up_study(project := Project(Path(folder)), 4 * _CLIPS, 1, 8)
        with serving(project.folder, "--port", "0", "--no-workers") as server:
            idle = _review(server.address, server.link)
        subprocess.run(
            [CLIPQUIZ, "add", videos, "--project", folder], check=True, capture_output=True
        )
        with serving(project.folder, "--port", "0") as server:
            waiting = counts(project)["clips"]["unproposed"]
            while counts(project)["clips"]["unproposed"] > waiting - 1:
                time.sleep(1)
            busy = _review(server.address, server.link)
            while counts(project)["clips"]["unproposed"] > waiting - 3:
                time.sleep(1)
            web = psutil.Process(server.process.pid)
            sizes = [
                each.memory_info().rss // 10**6 for each in (web, *web.children(recursive=True))
            ]
    return {"idle": idle, "proposing": busy, "web_mb": sizes[0], "in_all_mb": sum(sizes)}


def _review(address: str, link: str) -> dict[str, float]:
    client: Any = httpx.Client(base_url=address, trust_env=False)
    leased: list[Any] = []
    with client:
        client.get(link)
        times = []
        for _ in range(_CLIPS):
            times.append(seconds(lambda: leased.extend(lease(client)["clips"])))
            time.sleep(_PAUSE)
            events = [event(leased[-1], "accept", pair) for pair in leased[-1]["pairs"]]
            times.append(seconds(partial(send, client, *events)))
            time.sleep(_PAUSE)
    percentiles = statistics.quantiles(times, n=20)
    return {"p50_ms": round(1000 * percentiles[9], 1), "p95_ms": round(1000 * percentiles[18], 1)}
