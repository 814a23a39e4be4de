"""The Videos page: add videos, and see what became of each."""

import shutil
import tempfile
from pathlib import Path
from typing import Any

import gradio as gr

from app.errors import AppError
from app.jobs import cancel
from app.library import request_add
from app.project import Project
from app.samples import request_samples
from app.status import problem_of
from app.web import import_section
from app.web.activity import background_activity
from app.web.layout import REFRESH_SECONDS, explained, header, markup, paragraph, progress, table
from app.wording import count
from db import clips, jobs, videos
from db.database import Record
from gpn.video import subtitles

_ROWS = 200
_KINDS = [
    ("Question-answer pairs", "pairs"),
    ("Dialogs of ten rounds", "dialogs"),
    ("Wrong options for confirmed pairs", "options"),
]
_HEADINGS = ("Video", "Length", "Clips", "To review", "Confirmed", "State")


def build(project: Project, pages: gr.Blocks) -> None:
    markup(header("Videos"))
    markup(
        "<h1>Add videos</h1><p>The model proposes questions and answers for each clip, and you "
        "review them. Your videos stay on this machine and are never changed.</p>"
    )
    with gr.Row(equal_height=True):
        upload = gr.File(label="Upload videos", file_count="multiple", height=170)
        with gr.Column():
            folder = gr.Textbox(
                label="Or name a folder on this machine", placeholder="~/Videos", max_lines=1
            )
            add = gr.Button("Add folder", variant="primary")
        with gr.Column(variant="panel"):
            markup("<p><b>No videos at hand?</b><br>Try it on a dozen drawn clips.</p>")
            samples = gr.Button("Add sample clips")
    kinds = gr.CheckboxGroup(_KINDS, label="What the model proposes")
    import_section.build(project)
    summary = markup()
    with gr.Row():
        stop = gr.Button("Stop adding", visible=False, size="md", scale=0)
        unflag = gr.Button(
            "Return flagged clips to review", visible=False, size="md", scale=0, min_width=280
        )
    listing = markup()

    def refresh() -> tuple[Any, ...]:
        counts, rows = (
            project.summaries.get(clips.counts),
            project.summaries.get(videos.overview, _ROWS),
        )
        with project.db.read() as connection:
            activities = background_activity(connection, finished_adds=True)
            adding = bool(jobs.unfinished(connection, "add"))
        ready = f'<a class="button" href="../review/">Review {count(counts["open"], "clip")}</a>'
        cut = paragraph(f"The list stops at {_ROWS}; clipquiz status --json has all.", "quiet")
        return (
            progress(activities) + (ready if counts["open"] else ""),
            gr.update(visible=adding),
            gr.update(visible=bool(counts["flagged"])),
            (table(_HEADINGS, (_cells(project, row) for row in rows)) if rows else "")
            + cut * (len(rows) == _ROWS),
        )

    @explained
    def add_uploads(files: list[str] | None) -> None:
        if files:
            project.uploads.mkdir(exist_ok=True)
            kept = Path(tempfile.mkdtemp(dir=project.uploads))
            moved = [_keep(Path(file), kept) for file in dict.fromkeys(files)]
            # Subtitles stay beside their video. Sent alone, they are refused as no video.
            chosen = [path for path in moved if path.suffix.lower() not in subtitles.SUFFIXES]
            request_add(project, chosen or moved)

    @explained
    def add_folder(text: str) -> str:
        # File managers copy a path with quotes around it.
        if not (path := text.strip().strip("\"'")):
            raise AppError("Type the folder's path first.")
        request_add(project, [Path(path)])
        return ""

    def add_samples() -> None:
        request_samples(project)

    def clear_flags() -> None:
        with project.db.write() as connection:
            clips.clear_flags(connection)

    def wanted_kinds() -> list[str]:
        with project.db.read() as connection:
            return clips.wanted_kinds(connection)

    def choose_kinds(chosen: list[str]) -> None:
        with project.db.write() as connection:
            clips.want(connection, chosen)

    pages.load(wanted_kinds, None, kinds, show_progress="hidden")
    changes = [
        kinds.input(choose_kinds, kinds, trigger_mode="always_last").then,
        upload.upload(add_uploads, upload, upload).then,
        gr.on([add.click, folder.submit], add_folder, folder, folder, show_progress="hidden").then,
        samples.click(add_samples).then,
        stop.click(lambda: cancel(project, "add")).then,
        unflag.click(clear_flags).then,
    ]
    for trigger in (pages.load, gr.Timer(REFRESH_SECONDS).tick, *changes):
        trigger(refresh, None, [summary, stop, unflag, listing], show_progress="hidden")


def _keep(upload: Path, folder: Path) -> Path:
    """Move an upload out of Gradio's cache. Files of one name get a subfolder each."""
    target = folder / upload.name
    if target.exists():
        target = Path(tempfile.mkdtemp(dir=folder)) / upload.name
    return Path(shutil.move(upload, target))


def _cells(project: Project, video: Record) -> tuple[object, ...]:
    if video.state != "ready":
        state = f"⚠ {video.error}" if video.error else "Adding…"
        return video.name, "", "", "", "", state
    notes = [
        (problem := video.clip_error or problem_of(project, video)) and f"⚠ {problem}",
        video.partial and not video.error and "The rest is not added yet",
        video.flag and f"⚑ Flagged: {video.flag}",
        video.damaged and "⚠ Damaged; the part that plays is used",
        video.unproposed and not video.clip_error and "Waiting for the model",
    ]
    minutes, seconds = divmod(round(video.duration), 60)
    state = ". ".join(str(note) for note in notes if note) or (
        "Ready" if video.open_pairs else "Nothing to review"
    )
    state += " · held out for testing" * video.held_out
    return (
        video.name,
        f"{minutes}:{seconds:02}",
        video.clips,
        video.open_pairs,
        video.curated,
        state,
    )
