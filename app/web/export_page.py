"""The Export page."""

import json

import gradio as gr

from app import formats
from app.exporting import records_of
from app.project import Project
from app.status import totals
from app.web.layout import escape, header, markup, paragraph
from app.wording import count
from db import clips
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
    ("LLaVA: pairs and dialogs", "llava"),
    ("AVSD: dialogs", "avsd"),
    ("Hugging Face videofolder", "videofolder"),
]


def build(project: Project, pages: gr.Blocks) -> None:
    def usual_format() -> str:
        with project.db.read() as connection:
            return "avsd" if clips.wanted_kinds(connection) == ["dialogs"] else "json"

    markup(header("Export"))
    markup("<h1>Export the dataset</h1>")
    with gr.Row():
        selection = gr.Radio(_SELECTIONS, value="curated", label="Pairs", scale=3)
        file_format = gr.Radio(_FORMATS, value=usual_format, label="Format", scale=4)
    split = gr.Checkbox(label="Split into train, validation and test, by video")
    download = markup()

    def refresh(chosen: str, ending: str, in_three: bool) -> str:
        holds, numbers = formats.holds(ending), project.summaries.get(totals, fresh=True)
        parts = {kind: _chosen(numbers[kind], chosen, kind) for kind in holds}
        amounts = [count(sum(own.values()), kind[:-1]) for kind, own in parts.items() if own]
        other = paragraph("Dialogs are exported as AVSD or LLaVA.", "quiet") * (
            "dialogs" not in holds and any(numbers["dialogs"].values())
        )
        if not amounts:
            return paragraph(f"There are no such {' or '.join(holds)} yet.", "quiet") + other
        with project.db.read() as connection:
            first = next(records_of(connection, holds, chosen), {})
        query = f"status={chosen}&format={ending}&split={in_three}"
        return (
            f'<p><a class="button" href="../export?{query}">'
            f"Download {' and '.join(amounts)}</a></p>"
            + paragraph(", ".join(f"{n:,} {name}" for name, n in parts[holds[0]].items()), "quiet")
            + other
            + "<h2>The first record, as ClipQuiz keeps it</h2>"
            + f"<pre>{escape(json.dumps(first, indent=2, ensure_ascii=False))}</pre>"
        )

    triggers = [pages.load, selection.change, file_format.change, split.change]
    gr.on(
        triggers,
        refresh,
        [selection, file_format, split],
        download,
        show_progress="hidden",
        trigger_mode="always_last",
    )


def _chosen(by_status: dict[str, int], selection: str, kind: str) -> dict[str, int]:
    """Among pairs, `curated` is the sum of other statuses."""
    summed = {"curated"} if kind == "pairs" else set()
    wanted = {"curated": {*CURATED, "curated"}, "pending": {"pending"}, "all": set(by_status)}
    return {name: n for name, n in by_status.items() if n and name in wanted[selection] - summed}
