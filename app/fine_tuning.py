"""The fine-tuning job: train, measure against the live version, and promote if better."""

import shutil
from collections import Counter
from collections.abc import Callable, Sequence
from statistics import fmean
from typing import Any

from pydantic import TypeAdapter

from app.errors import AppError
from app.jobs import Cancelled, Job
from app.model_service import ModelService
from app.training_plan import PlannedClip, make_plan
from db import clips, jobs, versions
from db.database import Record
from gpn.backbone import Trainee
from gpn.errors import VideoError
from gpn.files import atomic_path
from gpn.proposer import Proposer
from gpn.records import Example
from gpn.training.gate import Measurement, decide
from gpn.training.loop import train
from gpn.training.measurement import measure

_PLAN = TypeAdapter(list[PlannedClip])
_MAX_HELD_OUT_CLIPS = 60
_CURVE_POINTS = 300


def fine_tune(
    service: ModelService, job: Job, *, between_steps: Callable[[], None] = lambda: None
) -> str:
    """`between_steps` is called often, and may use the live version."""
    if job.arguments["base_model"] != service.project.line.base_model:
        raise AppError("The model in the settings changed after this fine-tune began. Start again.")

    def advance(activity: str, done: float, total: float) -> None:
        job.report(activity, done, total)
        between_steps()

    training, held_out = _examples(service, job, advance)
    trainee = service.backbone.trainee(service.project.settings.training_options())
    _train(service, job, trainee, training, advance)

    live = service.live_version()
    old = service.proposer(live)
    new = Proposer(trainee, old.matcher, old.ranker)

    def test(name: str, current: Callable[[], Proposer]) -> Measurement:
        return measure(
            current, held_out, lambda done: advance(f"Testing {name}", done, len(held_out))
        )

    after = test("the new version", lambda: new)
    before = test(
        "the live version",
        lambda: Proposer(service.proposer(live).network, old.matcher, old.ranker),
    )
    decision = decide(before, after)
    weights = old.ranker.refitted([(signals, kept) for signals, _, kept in after.judged]).weights
    report = {
        "compared_with": live.number,
        "before": before.figures(),
        "after": after.figures(),
        "passed": decision.passed,
        "reason": decision.reason,
        "trained_on": Counter(label.source for each in training for label in each.labels),
        "held_out_clips": len(held_out),
        "device": service.models.device.describe(),
    }
    return _store(service, job, trainee, live, weights, report)


def _examples(
    service: ModelService, job: Job, advance: Callable[[str, float, float], None]
) -> tuple[list[Example], list[Example]]:
    """Return the examples to train on and those held out, with their frames encoded."""
    path = job.folder / "plan.json"
    if not path.exists():
        with atomic_path(path) as scratch:
            scratch.write_bytes(_PLAN.dump_json(make_plan(service.project)))
    plan = _PLAN.validate_json(path.read_bytes())
    tested = [planned for planned in plan if planned.held_out]
    tested.sort(key=lambda planned: not any(each.source == "human" for each in planned.labels))
    used = [planned for planned in plan if planned.labels and not planned.held_out]
    used += tested[:_MAX_HELD_OUT_CLIPS]

    backbone = service.backbone
    training: list[Example] = []
    held_out: list[Example] = []
    for done, planned in enumerate(used):
        advance("Reading clips", done, len(used))
        with service.project.db.read() as connection:
            row = clips.get(connection, planned.clip_id)
        assert row is not None  # clips are never removed
        clip = service.clip(row, planned.window)
        try:
            backbone.encode(clip)
            service.models.matcher.frames.get(clip)
        except VideoError as error:
            with service.project.db.write() as connection:
                clips.change(connection, row.id, error=str(error))
            continue
        example = Example(clip, tuple(planned.labels), tuple(planned.judged))
        (held_out if planned.held_out else training).append(example)
    if not training:
        raise AppError("None of the reviewed videos can be read. The Videos page says why.")
    return training, held_out


def _train(
    service: ModelService,
    job: Job,
    trainee: Trainee,
    examples: Sequence[Example],
    advance: Callable[[str, float, float], None],
) -> None:
    recent = []
    checkpoint = job.folder / "checkpoint.safetensors"
    for step in train(trainee, examples, service.models.device, checkpoint):
        recent.append(step.loss)
        if len(recent) > step.total // _CURVE_POINTS:
            with service.project.db.write() as connection:
                jobs.add_loss(connection, job.id, step.number, fmean(recent))
            recent.clear()
        advance("Training", step.number, step.total)


def _store(
    service: ModelService,
    job: Job,
    trainee: Trainee,
    live: Record,
    weights: dict[str, float],
    report: dict[str, Any],
) -> str:
    project = service.project
    saved = job.folder / "version"
    trainee.save(saved)
    # One transaction: a kill leaves either a whole version and a finished job, or neither.
    with project.db.write() as connection:
        if report["passed"] and versions.live(connection, project.line).id != live.id:
            report["passed"] = False
            report["reason"] += " But the live version was changed while it was being tested."
        version = versions.create(
            connection,
            project.line,
            job_id=job.id,
            report=report,
            prior_weights=weights,
            weights=weights,
        )
        outcome = "is now live" if report["passed"] else "was saved, but is not live"
        message = f"Version {version.number} {outcome}. {report['reason']}"
        if not jobs.change(connection, job.id, state="done", message=message):
            raise Cancelled("Cancelled.")
        if report["passed"]:
            versions.promote(connection, project.line, version.number, how="gate")
        folder = project.version_folder(version)
        assert folder is not None
        shutil.rmtree(folder, ignore_errors=True)  # left by a kill before its row was committed
        folder.parent.mkdir(exist_ok=True)
        saved.rename(folder)
    return message
