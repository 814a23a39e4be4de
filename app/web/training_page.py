"""The Fine-tune page: one button, the run as it goes, and the versions that came of it."""

from collections.abc import Sequence
from typing import Any

import gradio as gr
import pandas as pd

from app.errors import AppError
from app.jobs import cancel
from app.project import Project
from app.training_plan import material, request_fine_tune, shortfall
from app.web import version_views
from app.web.activity import activity_of
from app.web.layout import (
    REFRESH_SECONDS,
    backbone_choice,
    explained,
    header,
    markup,
    paragraph,
    progress,
)
from app.wording import count
from db import facts, jobs, labels, versions
from db.database import Record
from gpn.options import DIALOG_BACKBONES, MIN_GATE_VIDEOS, TRAITS


def build(project: Project, pages: gr.Blocks) -> None:
    markup(header("Fine-tune"))
    markup(
        "<h1>Fine-tune on your verdicts</h1><p>The new version goes live only if it does better on "
        "held-out videos. You can keep reviewing meanwhile.</p>"
    )
    with gr.Row():
        with gr.Column():
            backbone = backbone_choice(project, TRAITS)
            readiness = markup()
            start = gr.Button("Fine-tune", variant="primary", interactive=False)
            stop = gr.Button("Cancel", variant="stop", visible=False)
            switch = gr.Button("Propose with this network from now on", visible=False)
        with gr.Column():
            curve = gr.LinePlot(
                x="step",
                y="loss",
                label="Training loss, smoothed",
                x_axis_format="d",
                height=280,
                visible=False,
            )
    with gr.Row(equal_height=True):
        choice = gr.Dropdown([], show_label=False, container=False, scale=0, min_width=200)
        promote = gr.Button("Make live", size="md", scale=0)
        roll_back = gr.Button("Roll back", size="md", scale=0, min_width=240)
    run = markup()
    listing = markup()
    drawn = gr.Textbox(visible="hidden")  # what this browser shows, so that only changes are sent

    def refresh(name: str, shown: str) -> dict[Any, Any]:
        line, missing = project.lines[name], shortfall(project, name)
        in_use = project.line_for(dialog=name in DIALOG_BACKBONES)
        with project.db.read() as connection:
            job = jobs.latest(connection, "train")
            running = job is not None and job.state == "open"
            if job and not running and job.arguments["backbone"] != name:
                job = None
            losses = jobs.loss_curve(connection, job.id) if job else []
            every = versions.of_line(connection, line)
            history = versions.history(connection, line)
            live, previous = versions.live(connection, line), versions.previous(connection, line)
        made = next((each for each in every if job and each.job_id == job.id), None)
        curve_mark = f"{job.id if job else 0}.{len(losses)}"
        versions_mark = f"{name}.{len(every)}.{len(history)}"
        updates = {
            readiness: _readiness(project, name, missing),
            start: gr.update(visible=not running, interactive=not missing),
            stop: gr.update(visible=running),
            switch: gr.update(visible=name != in_use.backbone and project.can_propose(name)),
            run: version_views.result(made)
            if made
            else progress([activity_of(job)] if job else []),
            drawn: f"{curve_mark} {versions_mark}",
        }
        if curve_mark not in (shown or "").split():
            updates[curve] = gr.update(value=_curve(losses), visible=bool(losses))
        if versions_mark not in (shown or "").split():
            others = [(version_views.name_of(v), v.number) for v in every[::-1] if v.id != live.id]
            back = f"Roll back to version {previous.number}" if previous else ""
            updates |= {
                listing: version_views.listing(every, history, live),
                choice: gr.update(
                    choices=others, value=others[0][1] if others else None, visible=bool(others)
                ),
                promote: gr.update(visible=bool(others)),
                roll_back: gr.update(value=back, visible=bool(back)),
            }
        return updates

    @explained
    def begin(name: str) -> None:
        request_fine_tune(project, name)

    @explained
    def make_live(name: str, number: int | None) -> None:
        if number is None:
            raise AppError("Choose a version first.")
        with project.db.write() as connection:
            versions.promote(connection, project.lines[name], number, how="hand")

    @explained
    def go_back(name: str) -> None:
        with project.db.write() as connection:
            versions.roll_back(connection, project.lines[name])

    changes = [
        backbone.change,
        start.click(begin, backbone).then,
        stop.click(lambda: cancel(project, "train")).then,
        switch.click(explained(project.propose_with), backbone).then,
        promote.click(make_live, [backbone, choice]).then,
        roll_back.click(go_back, backbone).then,
    ]
    outputs = [
        readiness,
        start,
        stop,
        switch,
        run,
        curve,
        listing,
        choice,
        promote,
        roll_back,
        drawn,
    ]
    for trigger in (pages.load, gr.Timer(REFRESH_SECONDS).tick, *changes):
        trigger(refresh, [backbone, drawn], outputs, show_progress="hidden")


def _readiness(project: Project, backbone: str, missing: str | None) -> str:
    in_dialogs = backbone in DIALOG_BACKBONES
    in_use, unit = project.line_for(dialog=in_dialogs), "turn" if in_dialogs else "pair"
    with project.db.read() as connection:
        device = facts.get(connection, "device") or "not known until the model worker has started."
        live = versions.live(connection, in_use).number
    gate_videos = project.summaries.get(labels.counts, in_dialogs).gate_videos
    text = paragraph(
        f"Device: {device} The {in_use.backbone} network is proposing, at version {live}."
    )
    text += paragraph(missing or f"{count(material(project, backbone), unit)} to learn from.")
    if gate_videos < MIN_GATE_VIDEOS and project.can_propose(backbone):
        note = (
            f"To go live by itself, a version is tested on {MIN_GATE_VIDEOS} or more held-out "
            f"videos where someone edited or wrote a {unit}. So far: {gate_videos}."
        )
        text += paragraph(note, "quiet")
    return text


def _curve(losses: Sequence[Record]) -> pd.DataFrame:
    steps = pd.DataFrame(losses, columns=["step", "loss"])
    return steps.assign(loss=steps["loss"].astype(float).ewm(span=8).mean().round(3))
