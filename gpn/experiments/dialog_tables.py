"""The dialog runs as tables."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gpn.experiments.dialogs import ANSWERER, BASIC, COOPERATIVE, NO_CAPTION, STRONG
from gpn.experiments.tables import markdown_table

_COLUMNS = {f"bleu_{order}": f"BLEU-{order}" for order in (1, 2, 3, 4)}
_COLUMNS |= {"meteor": "METEOR", "rouge_l": "ROUGE-L", "spice": "SPICE", "cider": "CIDEr"}
_RESAMPLES = 5000
Run = Mapping[str, Any]


def write_dialog_tables(folder: Path, runs: Sequence[Run], intro: str) -> None:
    pd.json_normalize([{k: v for k, v in run.items() if "first" not in k} for run in runs]).to_csv(
        folder / "dialogs.csv", index=False
    )
    clips = len(runs[0]["first_ciders"])
    draws = np.random.default_rng(0).integers(clips, size=(_RESAMPLES, clips))
    draws[0] = range(clips)  # the figure itself
    first = {
        (run["run"], run["channel"]): 100 * np.array(run["first_ciders"])[draws].mean(1)
        for run in runs
    }
    rows = [
        [
            run["run"],
            run["channel"] or "",
            *("n/a" if run[name] is None else f"{100 * run[name]:.1f}" for name in _COLUMNS),
            "" if run["run"] == STRONG else _with_interval(first[run["run"], run["channel"]]),
        ]
        for run in runs
    ]
    gaps = []
    for variant, title in (("", "All its inputs"), (NO_CAPTION, "No caption")):
        if (COOPERATIVE + variant, "words") in first:
            gap = first[ANSWERER + variant, None] - first[BASIC, None]
            gain = first[COOPERATIVE + variant, "words"] - first[BASIC, None]
            closed = (
                _with_interval(100 * gain / gap) if np.quantile(gap, 0.025) > 0 else "no clear gap"
            )
            gaps.append([title, _with_interval(gap), _with_interval(gain), closed])
    sections = [
        "# Dialog experiments",
        f"{intro} Figures are times 100. Intervals are 95%, by a bootstrap over the test clips.",
        "## Descriptions, over all start rounds",
        markdown_table(["Run", "History", *_COLUMNS.values(), "CIDEr from round 1"], rows),
        "## What the dialog adds, in CIDEr from round 1 and from words alone",
        markdown_table(
            ["A-BOT has", "A-BOT over basic", "Dialog over basic", "Gap closed, %"], gaps
        ),
    ]
    (folder / "tables.md").write_text("\n\n".join(sections) + "\n", encoding="utf-8")


def _with_interval(values: Any) -> str:
    low, high = np.quantile(values, [0.025, 0.975])
    return f"{values[0]:.1f} ({low:.1f} to {high:.1f})"
