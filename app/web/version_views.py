"""Model versions as HTML."""

import time
from collections.abc import Sequence

from app.web.layout import paragraph, table
from app.wording import count
from db.database import Record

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
_HOW = {"gate": "by itself", "hand": "by hand", "rollback": "by rollback"}


def result(version: Record) -> str:
    report = version.report

    def figure(value: float | None) -> str:
        return "no data" if value is None else f"{value:.2f}"

    rows = [
        (title, figure(report["before"].get(name)), figure(report["after"][name]))
        for name, title in _FIGURES.items()
    ]
    outcome = "went live by itself" if report["passed"] else "did not go live by itself"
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


def name_of(version: Record) -> str:
    return f"Version {version.number}"


def listing(line: Sequence[Record], history: Sequence[Record], live: Record) -> str:
    def when(row: Record) -> str:
        return time.strftime("%d %b %H:%M", time.localtime(row.created_at))

    rows = [
        (
            name_of(version) + " (live)" * (version.id == live.id),
            version.report["reason"] if version.report else f"{version.base_model}, untrained",
            "; ".join(
                f"{when(change)}, {_HOW[change.how]}"
                for change in history
                if change.version_id == version.id
            ),
        )
        for version in reversed(line)
    ]
    return "<h2>Versions</h2>" + table(("Version", "Result", "Made live"), rows)
