"""The fine-tuning job: train, measure against the live version, and promote if better."""

import shutil
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from pydantic import TypeAdapter

from app.errors import AppError
from app.jobs import Cancelled, Job
from app.model_service import ModelService, ranker_of
from app.training_plan import PlannedClip, make_plan
from db import clips, jobs, versions
from db.database import Record
from gpn.backbone import Learner, Trainee
from gpn.dialog.agents import AgentsTrainee
from gpn.files import atomic_path
from gpn.options import DIALOG_BACKBONES, TRAITS
from gpn.proposer import Proposer
from gpn.records import Example, Report
from gpn.training.gate import Decision, Measurement, decide
from gpn.training.loop import train
from gpn.training.measurement import contest_answers, measure, measure_dialogs

_MAX_HELD_OUT_CLIPS = 60
_CURVE_POINTS = 300


@dataclass(frozen=True)
class _Plan:
    live_number: int
    clips: list[PlannedClip]


def fine_tune(
    service: ModelService, job: Job, *, between_steps: Callable[[], None] = lambda: None
) -> str:
    """`between_steps` is called often, and may use the live version."""
    line = versions.Line(**job.arguments)
    if line not in service.project.lines.values():
        raise AppError("The model in the settings changed after this fine-tune began. Start again.")

    def advance(activity: str, done: float, total: float) -> None:
        job.report(activity, done, total)
        between_steps()

    plan = _plan(service, job, line)
    training, held_out = _examples(service, line, plan.clips, advance)
    with service.project.db.read() as connection:
        live = next(v for v in versions.of_line(connection, line) if v.number == plan.live_number)
    trainee = service.models.either_backbone(line.backbone).trainee(
        training, service.project.settings.training_options(), service.project.version_folder(live)
    )
    _train(service, job, trainee, advance)
    for_dialogs = line.backbone in DIALOG_BACKBONES

    def test(name: str, new: Any = None) -> Measurement:
        def after_each(done: int) -> None:
            advance(f"Testing {name}", done, len(held_out))

        after_each(0)
        if for_dialogs:
            return measure_dialogs(lambda: new or service.agents(live), held_out, after_each)
        ranker = ranker_of(live.backbone, live.weights)
        return measure(
            lambda: Proposer(new or service.proposer(live).network, ranker), held_out, after_each
        )

    after = test("the new version", trainee)
    before, decision = None, Decision(True, "It is this network's first, with nothing to beat.")
    if live.number or TRAITS[line.backbone].works_untrained:
        before = test("the live version")
        judge = service.live_version() if for_dialogs else live
        contests = contest_answers(
            # By the starting weights, as the refitted ones have learned from these very verdicts.
            lambda: Proposer(service.proposer(judge).network, ranker_of(judge.backbone, None)),
            held_out,
            lambda done: advance("Checking the verdicts", done, len(held_out)),
        )
        decision = decide(before, after, contests)
    weights = None
    if not for_dialogs:
        weights = ranker_of(live.backbone, live.weights).refitted(after.verdicts()).weights
    report = {
        "compared_with": live.number,
        "before": before.figures() if before else {},
        "after": after.figures(),
        "passed": decision.passed,
        "reason": decision.reason,
        "trained_on": Counter(label.source for each in training for label in each.labels),
        "held_out_clips": len(held_out),
        "device": service.models.device.describe(),
    }
    return _store(service, job, trainee, live, weights, report)


def _plan(service: ModelService, job: Job, line: versions.Line) -> _Plan:
    """Settle the pairs and the version to beat once, so that a resumed job is the same job."""
    path, adapter = job.folder / "plan.json", TypeAdapter(_Plan)
    if not path.exists():
        plan = _Plan(service.live_version(line.backbone).number, make_plan(service.project, line))
        with atomic_path(path) as scratch:
            scratch.write_bytes(adapter.dump_json(plan))
    return adapter.validate_json(path.read_bytes())


def _examples(
    service: ModelService, line: versions.Line, plan: Sequence[PlannedClip], advance: Report
) -> tuple[list[Example], list[Example]]:
    """Return the examples to train on and those held out, with their frames encoded."""
    tested = [planned for planned in plan if planned.held_out]
    tested.sort(key=lambda planned: not any(each.source == "human" for each in planned.labels))
    used = [planned for planned in plan if planned.labels and not planned.held_out]
    used += tested[:_MAX_HELD_OUT_CLIPS]

    training: list[Example] = []
    held_out: list[Example] = []
    for done, planned in enumerate(used):
        advance("Reading clips", done, len(used))
        with service.project.db.read() as connection:
            row = clips.get(connection, planned.clip_id)
        assert row is not None  # clips are never removed
        if clip := service.encoded(line.backbone, row, planned.window):
            example = Example(
                clip, tuple(planned.labels), tuple(planned.judged), tuple(planned.dialogs)
            )
            (held_out if planned.held_out else training).append(example)
    if not training:
        raise AppError("None of the reviewed videos can be read. The Videos page says why.")
    return training, held_out


def _train(service: ModelService, job: Job, trainee: Learner, advance: Report) -> None:
    recent = []
    checkpoint = job.folder / "checkpoint.safetensors"
    for step in train(trainee, service.models.device, checkpoint):
        recent.append(step.loss)
        if len(recent) > step.total // _CURVE_POINTS:
            with service.project.db.write() as connection:
                jobs.add_loss(connection, job.id, step.number, fmean(recent))
            recent.clear()
        advance("Training", step.number, step.total)


def _store(
    service: ModelService,
    job: Job,
    trainee: Trainee | AgentsTrainee,
    live: Record,
    weights: dict[str, float] | None,
    report: dict[str, Any],
) -> str:
    project, line = service.project, service.project.lines[live.backbone]
    saved = job.folder / "version"
    trainee.save(saved)
    # One transaction: a kill leaves either a whole version and a finished job, or neither.
    with project.db.write() as connection:
        if report["passed"] and versions.live(connection, line).id != live.id:
            report["passed"] = False
            report["reason"] += " But the live version was changed while it was being tested."
        version = versions.create(
            connection,
            line,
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
            versions.promote(connection, line, version.number, how="gate")
        folder = project.version_folder(version)
        assert folder is not None
        shutil.rmtree(folder, ignore_errors=True)  # left by a kill before its row was committed
        folder.parent.mkdir(exist_ok=True)
        saved.rename(folder)
    return message
