"""The Export page."""

import itertools
import json

import gradio as gr

from app.exporting import records
from app.project import Project
from app.status import counts
from app.web.layout import escape, header, markup, paragraph
from app.wording import count
from db.schema import CURATED

_SELECTIONS = [
    ("Confirmed by a person", "curated"),
    ("Not yet reviewed", "pending"),
    ("Everything, rejected pairs too", "all"),
]
_FORMATS = [("JSON: one array", "json"), ("JSON Lines: one pair a line", "jsonl")]


def build(project: Project, pages: gr.Blocks) -> None:
    markup(header("Export"))
    markup("<h1>Export the dataset</h1>")
    with gr.Row():
        selection = gr.Radio(_SELECTIONS, value="curated", label="Pairs", scale=3)
        file_format = gr.Radio(_FORMATS, value="json", label="Format", scale=2)
    download = markup()

    def refresh(chosen: str, ending: str) -> str:
        pairs = counts(project)["pairs"]
        statuses = {"curated": CURATED, "pending": ["pending"], "all": pairs.keys() - {"curated"}}
        parts = {name: pairs[name] for name in pairs if name in statuses[chosen] and pairs[name]}
        if not parts:
            return paragraph("There are no such pairs yet.", "quiet")
        first = list(itertools.islice(records(project, chosen), 1))
        return (
            f'<p><a class="button" download href="../export?status={chosen}&format={ending}">'
            f"Download {count(sum(parts.values()), 'pair')}</a></p>"
            + paragraph(", ".join(f"{n:,} {name}" for name, n in parts.items()), "quiet")
            + "<h2>The first record</h2>"
            + f"<pre>{escape(json.dumps(first[0], indent=2, ensure_ascii=False))}</pre>"
        )

    triggers = [pages.load, selection.change, file_format.change]
    gr.on(triggers, refresh, [selection, file_format], download, show_progress="hidden")
