"""The runs as tables and plots."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from gpn.experiments.ablations import SWEEP
from gpn.experiments.downstream import ALL, AMOUNTS, BLIND, FEW, NO_LABELS, NOTHING, source_name

_COLUMNS = {
    "bleu_1": "BLEU-1",
    "bleu_4": "BLEU-4",
    "rouge_l": "ROUGE-L",
    "cider": "CIDEr",
    "meteor": "METEOR",
    "answer_in_references": "Answer among the references",
    "distinct_questions": "Distinct questions",
}
_LABELS = (NO_LABELS, FEW, ALL)


def write_tables(folder: Path, questions: pd.DataFrame, answers: pd.DataFrame, intro: str) -> None:
    questions.to_csv(folder / "questions.csv", index=False)
    answers.to_csv(folder / "answers.csv", index=False)
    question_rows = [
        [name, *(_cell(runs[column]) for column in _COLUMNS)]
        for name, runs in questions.groupby("run", sort=False)
    ]
    answer_rows = [
        [name, *(_cell(runs.accuracy[runs.labels == column]) for column in _LABELS)]
        for name, runs in answers.groupby("pre_training", sort=False)
    ]
    sections = [
        "# Experiments",
        f"{intro} Figures are times 100, with the standard deviation over random starts.",
        "## Questions",
        markdown_table(["Run", *_COLUMNS.values()], question_rows),
        "![BLEU-4 by the pretester's weight](loss-weights.png)",
        "## Answer accuracy after pre-training on generated pairs",
        markdown_table(["Pre-training", *_LABELS], answer_rows),
        "![Accuracy by the amount of generated pairs](downstream.png)",
    ]
    (folder / "tables.md").write_text("\n\n".join(sections) + "\n", encoding="utf-8")
    _plot_sweep(questions).savefig(folder / "loss-weights.png")
    _plot_downstream(answers).savefig(folder / "downstream.png")


def _cell(values: pd.Series) -> str:
    known = 100 * values.dropna().astype(float)
    if known.empty:
        return "n/a"
    return f"{known.mean():.1f}" + (f" ± {known.std():.1f}" if len(known) > 1 else "")


def markdown_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _plot_sweep(questions: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(6, 3.4), layout="constrained")
    axes = figure.subplots()
    scores = (100 * questions.bleu_4).groupby(questions.run)
    names = list(SWEEP.values())
    axes.errorbar(list(SWEEP), scores.mean()[names], scores.std()[names], marker="o", capsize=3)
    axes.axhline(scores.mean()["No pretester"], color="grey", linestyle="--", label="No pretester")
    axes.set(xlabel=r"$\lambda_a$, with $\lambda_c = 1 - \lambda_a$", ylabel="BLEU-4")
    axes.legend()
    return figure


def _plot_downstream(answers: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(7.5, 3.6), layout="constrained")
    axes = figure.subplots()
    scores = (100 * answers.accuracy).groupby([answers.pre_training, answers.labels])
    for color, column in zip(("C0", "C1", "C2"), _LABELS, strict=True):
        keys = [(source_name("default", amount), column) for amount in AMOUNTS]
        means, spreads = scores.mean()[keys], scores.std()[keys]
        axes.errorbar(AMOUNTS, means, spreads, color=color, marker="o", capsize=3, label=column)
        if column != NO_LABELS:
            alone = scores.mean()[NOTHING, column]
            axes.axhline(alone, color=color, linestyle="--", label=f"{column} alone")
    axes.axhline(
        scores.mean()[BLIND, ALL], color="grey", linestyle=":", label="All labels, no video"
    )
    axes.set(xlabel="Generated pairs used (%)", ylabel="Accuracy (%)", xticks=AMOUNTS)
    figure.legend(loc="outside right upper")
    return figure
