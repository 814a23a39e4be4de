"""Shares of good pairs. labels.json maps each number on the sheets to true or false."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

from scipy.stats import binomtest


def run(folder: Path) -> dict[str, Any]:
    labels = json.loads((folder / "labels.json").read_bytes())
    by_source = defaultdict(list)
    for number, item in json.loads((folder / "key.json").read_bytes()).items():
        by_source[item["source"]].append(labels[number])
    return {
        source: {
            "pairs": len(marks),
            "good": sum(marks),
            "interval_95": [
                round(bound, 2)
                for bound in binomtest(sum(marks), len(marks)).proportion_ci(method="wilson")
            ],
        }
        for source, marks in by_source.items()
    }
