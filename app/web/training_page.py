"""The Fine-tune page: one button, the run as it goes, and the versions that came of it."""

import time
from collections.abc import Sequence
from typing import Any

import gradio as gr
import pandas as pd

from app.errors import AppError
from app.jobs import cancel
from app.project import Project
from app.training_plan import request_fine_tune, shortfall
from app.web.activity import activity_of
from app.web.layout import REFRESH_SECONDS, explained, header, markup, paragraph, progress, table
from app.wording import count
from db import facts, jobs, labels, versions
from db.database import Record
from gpn.options import MIN_GATE_VIDEOS

_FIGURES = {
    "human": "Likelihood of what people wrote (nats a token)",
    "accepted": "Likelihood of accepted pairs (nats a token)",
    "ranking": "Ranking of good pairs above bad (AUROC)",
    "variety": "Distinct questions drafted, a clip",
}
_SOURCES = {
    "human": "written, edited or imported",
    "accepted": "accepted",
    "pseudo": "pseudo-labelled",
    "wrong": "with a wrong answer to avoid",
}
_HOW = {"gate": "passed the test", "hand": "promoted by hand", "rollback": "rolled back to"}


def build(project: Project, pages: gr.Blocks) -> None:
    markup(header("Fine-tune"))
    markup(
        "<h1>Fine-tune on your verdicts</h1><p>The new version goes live only if it does better on "
        "held-out videos. You can keep reviewing meanwhile.</p>"
    )
    with gr.Row():
        with gr.Column():
            readiness = markup()
            start = gr.Button("Fine-tune", variant="primary", interactive=False)
            stop = gr.Button("Cancel", variant="stop", visible=False)
            run = markup()
        with gr.Column():
            curve = gr.LinePlot(
                x="step", y="loss", color="line", label="Training loss", height=300, visible=False
            )
    listing = markup()
    with gr.Row(equal_height=True):
        choice = gr.Dropdown([], show_label=False, container=False, scale=0, min_width=200)
        promote = gr.Button("Make live", size="md", scale=0)
        roll_back = gr.Button("Roll back", size="md", scale=0, min_width=240)
    drawn = gr.Textbox(visible="hidden")  # what this browser shows, so that only changes are sent

    def refresh(shown: str) -> dict[Any, Any]:
        missing = shortfall(project)
        with project.db.read() as connection:
            job = jobs.latest(connection, "train")
            losses = jobs.loss_curve(connection, job.id) if job else []
            line = versions.of_line(connection, project.line)
            history = versions.history(connection, project.line)
            live = versions.live(connection, project.line)
            previous = versions.previous(connection, project.line)
            ready = _readiness(labels.counts(connection), missing, facts.get(connection, "device"))
        running = job is not None and job.state == "open"
        made = next((each for each in line if job and each.job_id == job.id), None)
        updates = {
            readiness: ready,
            start: gr.update(visible=not running, interactive=not missing),
            stop: gr.update(visible=running),
            run: _result(made) if made else progress([activity_of(job)] if job else []),
            drawn: f"{job.id if job else 0}.{len(losses)} {len(line)}.{len(history)}",
        }
        old_curve, _, old_versions = (shown or "").partition(" ")
        new_curve, new_versions = updates[drawn].split()
        if new_curve != old_curve:
            updates[curve] = gr.update(value=_curve(losses), visible=bool(losses))
        if new_versions != old_versions:
            others = [(_name(each), each.number) for each in line[::-1] if each.id != live.id]
            back = f"Roll back to version {previous.number}" if previous else ""
            updates |= {
                listing: _versions(project, line, history, live),
                choice: gr.update(
                    choices=others, value=others[0][1] if others else None, visible=bool(others)
                ),
                promote: gr.update(visible=bool(others)),
                roll_back: gr.update(value=back, visible=bool(back)),
            }
        return updates

    @explained
    def begin() -> None:
        request_fine_tune(project)

    @explained
    def make_live(number: int | None) -> None:
        if number is None:
            raise AppError("Choose a version first.")
        with project.db.write() as connection:
            versions.promote(connection, project.line, number, how="hand")

    @explained
    def go_back() -> None:
        with project.db.write() as connection:
            versions.roll_back(connection, project.line)

    changes = [
        start.click(begin).then,
        stop.click(lambda: cancel(project, "train")).then,
        promote.click(make_live, choice).then,
        roll_back.click(go_back).then,
    ]
    outputs = [readiness, start, stop, run, curve, listing, choice, promote, roll_back, drawn]
    for trigger in (pages.load, gr.Timer(REFRESH_SECONDS).tick, *changes):
        trigger(refresh, drawn, outputs, show_progress="hidden")


def _readiness(counts: Record, missing: str | None, device: str | None) -> str:
    lines = [
        paragraph(f"Device: {device or 'not known until the model worker has started.'}"),
        paragraph(missing or f"{count(counts.confirmed, 'confirmed pair')} to learn from."),
    ]
    if counts.gate_videos < MIN_GATE_VIDEOS:
        note = (
            f"To go live by itself, a version is tested on {MIN_GATE_VIDEOS} or more held-out "
            f"videos where someone edited or wrote a pair. So far: {counts.gate_videos}."
        )
        lines.append(paragraph(note, "quiet"))
    return "".join(lines)


def _curve(losses: Sequence[Record]) -> pd.DataFrame:
    steps = pd.DataFrame(losses, columns=["step", "loss"])
    trend = steps.assign(loss=steps["loss"].astype(float).ewm(span=10).mean())
    return pd.concat([steps.assign(line="each step"), trend.assign(line="trend")]).round(3)


def _result(version: Record) -> str:
    report = version.report

    def figure(value: float | None) -> str:
        return "no data" if value is None else f"{value:.2f}"

    rows = [
        (title, figure(report["before"][name]), figure(report["after"][name]))
        for name, title in _FIGURES.items()
    ]
    outcome = "went live" if report["passed"] else "did not go live"
    headings = (
        f"On {count(report['held_out_clips'], 'held-out clip')}; higher is better",
        f"Before (v{report['compared_with']})",
        f"After (v{version.number})",
    )
    learned = ", ".join(f"{n:,} {_SOURCES[name]}" for name, n in report["trained_on"].items())
    return (
        f"<h2>Version {version.number} {outcome}</h2>"
        + paragraph(report["reason"])
        + table(headings, rows)
        + paragraph(f"Pairs trained on: {learned}.", "quiet")
    )


def _name(version: Record) -> str:
    return f"Version {version.number}"


def _versions(
    project: Project, line: Sequence[Record], history: Sequence[Record], live: Record
) -> str:
    def when(row: Record) -> str:
        return time.strftime("%d %b %H:%M", time.localtime(row.created_at))

    rows = [
        (
            _name(version) + " (live)" * (version.id == live.id),
            version.report["reason"] if version.report else f"{project.line.base_model}, untrained",
            "; ".join(
                f"{_HOW[change.how]} {when(change)}"
                for change in history
                if change.version_id == version.id
            ),
        )
        for version in reversed(line)
    ]
    return "<h2>Versions</h2>" + table(("Version", "Result", "Made live"), rows)
