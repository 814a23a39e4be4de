"""On the Evaluation page: how far agreement can be trusted, and the queue's order."""

from collections.abc import Sequence
from functools import partial

import gradio as gr

from app.project import Project
from app.queue_order import set_order
from app.web.layout import markup, paragraph, table
from app.wording import count
from db import pairs, queue_order
from gpn.calibration import Band, calibration_error, reliability

_LATEST_VERDICTS = 500
_REFRESH_SECONDS = 5


def build(project: Project, pages: gr.Blocks) -> None:
    markup("<h1>Can agreement be trusted?</h1>")
    curve = markup()
    order = gr.Radio(
        [(title, name) for name, title in queue_order.ORDERS.items()],
        value=partial(_order, project),
        label="Order of the review queue",
        info="Best first confirms the most pairs an hour. Most informative teaches the model most. "
        "Balanced brings forward the types that the dataset lacks. Worst first finds the "
        "errors in an imported set.",
    )
    order.input(partial(set_order, project), order, show_progress="hidden")
    for trigger in (pages.load, gr.Timer(_REFRESH_SECONDS).tick):
        trigger(partial(_reliability, project), None, curve, show_progress="hidden")


def _order(project: Project) -> str:
    with project.db.read() as connection:
        return queue_order.current_rule(connection).order


def _reliability(project: Project) -> str:
    with project.db.read() as connection:
        judged = pairs.latest_judged(connection, _LATEST_VERDICTS)
    if not judged:
        return paragraph("Once pairs are reviewed, this compares agreement with the verdicts.")
    bands = reliability((pair.agreement, pair.status == "accepted") for pair in judged)
    rows = [(f"{band.agreement:.0%}", f"{band.accepted:.0%}", f"{band.pairs:,}") for band in bands]
    summary = (
        f"Over the latest {count(len(judged), 'verdict')}, agreement was off by "
        f"{calibration_error(bands):.0%} on average. Each pair was scored before it was judged. "
        "Agreement is refitted after every verdict, and settles after about 300."
    )
    listing = table(("Mean agreement", "Accepted unchanged", "Pairs"), rows)
    return f"<div class='columns'>{_chart(bands)}<div>{paragraph(summary)}{listing}</div></div>"


def _chart(bands: Sequence[Band]) -> str:
    points = [(round(300 * band.agreement), round(150 * (1 - band.accepted))) for band in bands]
    ticks = "".join(
        f'<text x="{3 * share}" y="163" text-anchor="middle">{share}%</text>'
        f'<text x="-5" y="{153 - 1.5 * share}" text-anchor="end">{share}%</text>'
        for share in (0, 50, 100)
    )
    return (
        '<svg class="reliability" viewBox="-48 -8 368 188" role="img" '
        'aria-label="Reliability curve. The table beside it has the same figures.">'
        f'<rect width="300" height="150"/><line x1="0" y1="150" x2="300" y2="0"/>{ticks}'
        '<text x="150" y="177" text-anchor="middle">Agreement (dashed: a perfect forecast)</text>'
        '<text transform="translate(-38 75) rotate(-90)" text-anchor="middle">Accepted</text>'
        f'<polyline points="{" ".join(f"{x},{y}" for x, y in points)}"/>'
        + "".join(f'<circle cx="{x}" cy="{y}" r="3"/>' for x, y in points)
        + "</svg>"
    )
