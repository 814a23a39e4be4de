"""The Export page."""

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
_FORMATS = [
    ("JSON", "json"),
    ("JSON Lines", "jsonl"),
    ("CSV", "csv"),
    ("Excel", "xlsx"),
    ("ActivityNet-QA", "activitynet"),
    ("MSVD-QA", "msvd"),
    ("TVQA", "tvqa"),
    ("NExT-QA", "nextqa"),
    ("LLaVA", "llava"),
    ("Hugging Face videofolder", "videofolder"),
]


def build(project: Project, pages: gr.Blocks) -> None:
    markup(header("Export"))
    markup("<h1>Export the dataset</h1>")
    with gr.Row():
        selection = gr.Radio(_SELECTIONS, value="curated", label="Pairs", scale=3)
        file_format = gr.Radio(_FORMATS, value="json", label="Format", scale=4)
    split = gr.Checkbox(label="Split into train, validation and test, by video")
    download = markup()

    def refresh(chosen: str, ending: str, in_three: bool) -> str:
        pairs = counts(project)["pairs"]
        statuses = {"curated": CURATED, "pending": ["pending"], "all": pairs.keys() - {"curated"}}
        parts = {name: pairs[name] for name in pairs if name in statuses[chosen] and pairs[name]}
        if not parts:
            return paragraph("There are no such pairs yet.", "quiet")
        with project.db.read() as connection:
            first = next(records(connection, chosen))
        query = f"status={chosen}&format={ending}&split={in_three}"
        return (
            f'<p><a class="button" href="../export?{query}">'
            f"Download {count(sum(parts.values()), 'pair')}</a></p>"
            + paragraph(", ".join(f"{n:,} {name}" for name, n in parts.items()), "quiet")
            + "<h2>The first record, as JSON</h2>"
            + f"<pre>{escape(json.dumps(first, indent=2, ensure_ascii=False))}</pre>"
        )

    triggers = [pages.load, selection.change, file_format.change, split.change]
    gr.on(triggers, refresh, [selection, file_format, split], download, show_progress="hidden")
