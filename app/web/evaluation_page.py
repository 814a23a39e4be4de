"""The Evaluation page."""

import shutil
from pathlib import Path
from typing import Any

import gradio as gr

from app.evaluation_report import answer_rows, question_rows
from app.jobs import cancel, open_job
from app.project import Project
from app.web import ranking_section
from app.web.activity import activity_of
from app.web.layout import (
    REFRESH_SECONDS,
    backbone_choice,
    escape,
    explained,
    header,
    markup,
    paragraph,
    progress,
    table,
)
from app.wording import count
from db import jobs


def build(project: Project, pages: gr.Blocks) -> None:
    markup(header("Evaluation"))
    markup(
        "<h1>Evaluate the live version</h1><p>Its questions and answers are compared with the "
        "confirmed pairs of the held-out videos, or with a file of pairs.</p>"
    )
    with gr.Row(equal_height=True):
        with gr.Column():
            backbone = backbone_choice(project)
            start = gr.Button("Evaluate", variant="primary")
            stop = gr.Button("Cancel", variant="stop", visible=False)
        file = gr.File(label="Pairs to compare with (optional)", height=160)
    result = markup()
    ranking_section.build(project, pages)

    def refresh() -> tuple[Any, ...]:
        with project.db.read() as connection:
            job = jobs.latest(connection, "evaluate")
        running = job is not None and job.state == "open"
        shown = progress([activity_of(job)] if job else [])
        if job and job.result:
            shown = _result(job.result)
        return gr.update(visible=not running), gr.update(visible=running), shown

    @explained
    def begin(name: str, upload: str | None) -> None:
        kept = None
        if upload:
            folder = project.scratch / "evaluation"
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(parents=True)
            kept = project.stored_path(Path(shutil.copy(upload, folder)))
        open_job(project, "evaluate", {"backbone": name, "file": kept})

    changes = [
        start.click(begin, [backbone, file]).then,
        stop.click(lambda: cancel(project, "evaluate")).then,
    ]
    for trigger in (pages.load, gr.Timer(REFRESH_SECONDS).tick, *changes):
        trigger(refresh, None, [start, stop, result], show_progress="hidden")


def _result(figures: dict[str, Any]) -> str:
    title = f"Version {figures['version']} ({figures['backbone']}) against {figures['against']}"
    size = f"{count(figures['reference_pairs'], 'pair')} on {count(figures['clips'], 'clip')}."
    return (
        f"<h2>{escape(title)}</h2>{paragraph(size, 'quiet')}<div class='columns'>"
        + table(("Its questions", "Times 100"), question_rows(figures))
        + table(("Its answers to the reference questions", ""), answer_rows(figures))
        + "</div>"
    )
