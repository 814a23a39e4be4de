"""Importing files of pairs, dialogs or captions from the Videos page."""

import multiprocessing
import os
import shutil
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import gradio as gr

from app.importing import import_or_explain
from app.project import Project
from app.web.layout import markup, paragraph

_COMPANIONS = ("youtube_mapping.txt", "map_vid_vidorID.json")  # they hold no records


def build(project: Project) -> None:
    with gr.Accordion("Import pairs, dialogs or captions", open=False):
        pending = gr.Checkbox(label="Queue them for review, instead of taking them as confirmed")
        upload = gr.File(label="Files to import", file_count="multiple", height=130)
        outcome = markup()

    def load(files: list[str] | None, for_review: bool) -> tuple[None, str]:
        with tempfile.TemporaryDirectory() as folder:
            paths = [Path(folder, Path(file).name) for file in files or ()]
            if len(set(paths)) < len(paths):
                return None, paragraph("Two of the files have one name. Import them in turn.")
            for file, path in zip(files or (), paths, strict=True):
                shutil.move(file, path)
            named = [path for path in paths if path.name not in _COMPANIONS]
            # In a process of its own, which leaves the server its memory and its interpreter.
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as elsewhere:
                done = elsewhere.submit(import_or_explain, project.folder, named, for_review)
            message = done.result().replace(folder + os.sep, "")
        return None, paragraph(message)

    upload.upload(load, [upload, pending], [upload, outcome])
