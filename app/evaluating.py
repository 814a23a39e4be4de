"""Measuring the live version against a file's pairs, or the held-out videos'."""

from collections import defaultdict
from pathlib import Path
from typing import Any

from app.errors import AppError
from app.jobs import Job
from app.model_service import ModelService
from app.records import UNWANTED, window
from app.scoring import records_by_clip
from app.training_plan import make_plan
from db import clips
from gpn.choosing import Mix
from gpn.options import BACKBONES
from gpn.records import Clip, Example, Pair


def file_references(service: ModelService, path: Path) -> dict[Clip, list[Pair]]:
    references = defaultdict(list)
    for clip, records in records_by_clip(service.project, path)[1].items():
        for pair, written in records:
            if written.get("status") not in UNWANTED:
                references[service.clip(clip, window(clip, pair.span))].append(pair)
    return dict(references)


def confirmed_examples(service: ModelService) -> list[tuple[Example, bool]]:
    """Return each clip's confirmed pairs, and whether it is held out."""
    with service.project.db.read() as connection:
        rows = {clip.id: clip for clip in clips.usable(connection)}
    return [
        (Example(service.clip(rows[planned.clip_id], planned.window), labels), planned.held_out)
        for planned in make_plan(service.project, service.project.line)
        if (labels := tuple(label for label in planned.labels if label.confirmed))
    ]


def references(service: ModelService, path: Path | None) -> dict[Clip, list[Pair]]:
    if path is not None:
        found = file_references(service, path)
    else:
        held_out = (example for example, held_out in confirmed_examples(service) if held_out)
        found = {each.clip: [label.pair for label in each.labels] for each in held_out}
    if not found:
        raise AppError(
            f"{path} holds no pairs." if path else "No held-out video has a confirmed pair yet."
        )
    return found


def evaluate_live(service: ModelService, backbone: str, path: Path | None) -> dict[str, Any]:
    truth = references(service, path)
    version = service.live_version(backbone)
    proposer = service.proposer(version)
    from gpn.evaluation.protocol import evaluate

    figures = evaluate(
        proposer,
        truth,
        pairs_per_clip=service.project.settings.pairs_per_clip,
        clips_per_batch=BACKBONES[backbone].clips_per_batch,
        mix=Mix(service.project.settings.question_types, long_shot=BACKBONES[backbone].long_shot),
        report=service.report,
    )
    return {"backbone": backbone, "version": version.number, **figures}


def evaluation_job(service: ModelService, job: Job) -> str:
    file = job.arguments["file"]
    path = service.project.folder / file if file else None
    figures = evaluate_live(service, job.arguments["backbone"], path)
    job.keep_result(figures | {"against": path.name if path else "the held-out videos"})
    return f"Evaluated version {figures['version']}."
