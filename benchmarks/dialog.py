"""Ten scored rounds and a description, with no labels and an empty cache."""

import statistics
import tempfile
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from app.dialog_records import dialog_records
from app.jobs import Job
from app.library import add_videos, request_add
from app.model_service import ModelService
from app.project import Project
from app.proposing import next_task
from benchmarks.harness import seconds


def run(videos: Path) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        project = Project(Path(folder))
        Job(project, request_add(project, [videos])).run(add_videos)
        tasks = iter(partial(next_task, ModelService(project), "dialogs"), None)
        first, *others = map(seconds, tasks)
        with project.db.read() as connection:
            written = list(islice(dialog_records(connection, "pending"), 3))
    return {
        "first_with_loading_s": round(first, 1),
        "clips": len(others),
        "median_s": round(statistics.median(others), 1),
        "longest_s": round(max(others), 1),
        "first_dialogs": {
            each["video"]: [
                f"{turn['question']} {turn['answer']} ({turn['agreement']:.2f})"
                for turn in (*each["rounds"], each["description"])
            ]
            for each in written
        },
    }
