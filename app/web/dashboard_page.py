"""The Dashboard page: what the work yields, and who can be trusted."""

import time
from typing import Any

import gradio as gr
import pandas as pd

from app.campaign_report import Report
from app.errors import AppError
from app.project import Project
from app.web.layout import escape, explained, header, markup, paragraph, table
from app.wording import count, pseudonym, rough_duration
from db import reviewers
from db.schema import CURATED, OWNER_ID

_REFRESH_SECONDS = 20
_ACCEPTANCE_BY = ("type", "version", "agreement")
_HEADINGS = (
    "Worker",
    "State",
    "Verdicts",
    "Minutes",
    "An hour",
    "Gold",
    "Agrees",
    "Unwatched",
    "Concerns",
)


def build(project: Project, pages: gr.Blocks) -> None:
    markup(header("Dashboard"))
    summary = markup()
    workers = markup()
    with gr.Row(elem_classes="on-the-line"):
        chosen = gr.Dropdown(
            [],
            value=None,
            label="Worker",
            scale=0,
            min_width=280,
        )
        exclude = gr.Button("Exclude", variant="stop", size="md", scale=0)
        include = gr.Button("Include again", size="md", scale=0)
        reset = gr.Button("Reset browser", size="md", scale=0)
    shares = {"y": "accepted", "y_lim": [0, 1], "y_title": "Accepted unchanged", "height": 240}
    with gr.Row():
        plots = [
            gr.LinePlot(x="time", y="pairs", label="Confirmed pairs", height=240),
            gr.BarPlot(
                x="answer",
                y="pairs",
                label="Commonest answers",
                sort="-y",
                y_lim=[0, None],
                x_label_angle=-35,
                height=240,
            ),
        ]
    with gr.Row():
        plots += [
            gr.BarPlot(x=name, label=f"Acceptance by {name}", x_label_angle=-35, **shares)
            for name in _ACCEPTANCE_BY
        ]

    def refresh(fresh: bool = False) -> list[Any]:
        report = project.summaries.get(Report.of, fresh=fresh)
        others = [(each.name, each.id) for each in report.people if each.id != OWNER_ID]
        tables = [_confirmed_over_time(report), report.answers, *_acceptance(report)]
        return [
            _summary(report),
            _workers(report),
            gr.update(choices=others, visible=bool(others)),
            *[gr.update(visible=bool(others)) for _ in range(3)],
            *(gr.update(value=each, visible=not each.empty) for each in tables),
        ]

    def act(change: Any) -> Any:
        @explained
        def run(reviewer_id: int | None) -> None:
            if reviewer_id is None:
                raise AppError("Choose a worker first.")
            with project.db.write() as connection:
                change(connection, reviewer_id)

        return run

    actions = {
        exclude: lambda connection, who: reviewers.set_excluded(connection, who, True),
        include: lambda connection, who: reviewers.set_excluded(connection, who, False),
        reset: lambda connection, who: reviewers.change(connection, who, token_hash=None),
    }
    changes = [button.click(act(change), chosen).then for button, change in actions.items()]
    reset.click(
        lambda who: who and gr.Info("They are signed out, and can open their link in any browser."),
        chosen,
    )
    outputs = [summary, workers, chosen, exclude, include, reset, *plots]
    for trigger in (pages.load, gr.Timer(_REFRESH_SECONDS).tick):
        trigger(lambda: refresh(), None, outputs, show_progress="hidden")
    for trigger in changes:
        trigger(lambda: refresh(fresh=True), None, outputs, show_progress="hidden")


def _share(value: float | None) -> str:
    return "" if value is None or pd.isna(value) else f"{value:.0%}"


def _summary(report: Report) -> str:
    rate, left, alpha = report.pairs_per_hour(), report.seconds_left(), report.alpha
    disputed = report.statuses.get("disputed", 0)
    figures = {
        "confirmed pairs per reviewer-hour": f"{rate:,.0f}" if rate else "n/a",
        "confirmed pairs": f"{sum(report.statuses.get(name, 0) for name in CURATED):,}",
        "verdicts still wanted"
        + (f", about {rough_duration(left)}" if left else ""): f"{report.verdicts_wanted:,}",
        "Krippendorff's alpha": "n/a" if alpha is None else f"{alpha:.2f}",
    }
    tiles = "".join(f"<p><b>{value}</b>{escape(name)}</p>" for name, value in figures.items())
    text = f"<h1>Dashboard</h1><div class='figures'>{tiles}</div>"
    if (age := time.time() - report.made_at) > 2 * _REFRESH_SECONDS:
        text += paragraph(
            f"As of {rough_duration(age)} ago. Newer figures are on their way.", "quiet"
        )
    if disputed:
        settle = f"Settle {count(disputed, 'dispute')}"
        text += f'<p><a class="button" href="../adjudicate/">{settle}</a></p>'
    if sway := report.sway():
        text += paragraph(
            f"Of {count(int(sway['pairs'] or 0), 'pair')} answered blind, "
            f"{_share(sway['same_blind'])} got the proposed answer, and "
            f"{_share(sway['accepted_after'])} were then accepted. "
            f"Of the others, {_share(sway['accepted_otherwise']) or 'none'} were accepted."
        )
    if (scratch := report.pairs_per_hour("scratch")) is not None:
        text += paragraph(
            f"Confirmed pairs an hour: {scratch:,.0f} from scratch, "
            f"{report.pairs_per_hour('work') or 0:,.0f} from proposals."
        )
    return text


def _workers(report: Report) -> str:
    rows = [
        (
            f"{each['name']} ({each['pseudonym']})",
            each["state"],
            each["verdicts"],
            each["active_minutes"],
            each["verdicts_per_hour"] or "",
            f"{round(each['gold_accuracy'] * each['gold_pairs'])} of {each['gold_pairs']}"
            if each["gold_pairs"]
            else "",
            _share(each["agreement"]),
            _share(each["unwatched"]),
            each["concerns"] and f"⚠ {each['concerns']}",
        )
        for each in sorted(report.workers, key=lambda each: not each["concerns"])
    ]
    text = '<h2>Workers <a href="../workers.csv" download><u>as CSV</u></a></h2>' + table(
        _HEADINGS, rows
    )
    if report.flagged:
        flagged = [(each.name, pseudonym(each.reviewer_id), each.report) for each in report.flagged]
        text += "<h2>Clips that workers flagged</h2>" + table(("Video", "By", "Note"), flagged)
    return text


def _confirmed_over_time(report: Report) -> pd.DataFrame:
    return report.confirmed.groupby("time").pairs.sum().cumsum().reset_index()


def _acceptance(report: Report) -> list[pd.DataFrame]:
    band = report.acceptance.fifth.map(
        lambda fifth: f"{20 * fifth:.0f} to {20 * fifth + 20:.0f}%", na_action="ignore"
    )
    judged = report.acceptance.assign(agreement=band)
    sums = (judged.groupby(name)[["accepted", "verdicts"]].sum() for name in _ACCEPTANCE_BY)
    return [(each.accepted / each.verdicts).rename("accepted").reset_index() for each in sums]
