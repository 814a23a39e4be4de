"""Ranked pairs for a clip, against the loop that a user of `transformers` would write."""

import tempfile
from functools import partial
from pathlib import Path
from typing import Any

from app.jobs import Job, open_job
from app.library import add_videos, request_add
from app.model_service import ModelService
from app.project import Project
from app.proposing import propose_all
from app.status import counts
from benchmarks import stock
from benchmarks.harness import seconds
from db import clips
from gpn.hub import fetch_model


def run(videos: Path, stock_clips: int) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        project = Project(Path(folder))
        Job(project, request_add(project, [videos])).run(add_videos)
        service = ModelService(project)
        service.proposer(service.live_version())
        job = Job(project, open_job(project, "propose"))
        # From an empty cache: decoding, encoding, writing, pretesting, ranking and storing.
        total = seconds(partial(job.run, partial(propose_all, service)))
        with project.db.read() as connection:
            every = [service.clip(row) for row in clips.usable(connection)]
        base = fetch_model(project.settings.model).folder
        plain = stock.seconds_per_clip(base, service.models.device, every[:stock_clips])
        return {
            "device": service.models.device.describe(),
            "clips": len(every),
            "pairs_per_clip": round(counts(project)["pairs"]["pending"] / len(every), 1),
            "seconds_per_clip": round(total / len(every), 2),
            "stock_seconds_per_clip": round(plain, 1),
            "times_as_fast": round(plain * len(every) / total, 1),
        }
