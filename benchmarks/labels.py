"""The quality of pairs, from the labels beside their sheets. See labelling.md."""

import json
import random
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from gpn.training.gate import auroc

Item = dict[str, Any]
_RESAMPLES = 1000


def run(folder: Path) -> dict[str, Any]:
    by_source = defaultdict(list)
    for item in labelled(folder):
        by_source[item["source"]].append(item)
    return {source: _figures(items) for source, items in by_source.items()}


def labelled(folder: Path) -> list[Item]:
    labels: dict[str, Item] = {}
    for path in sorted(folder.glob("labels*.json")):
        labels |= json.loads(path.read_bytes())
    return [
        item | labels[number] | {"claimed_type": item["type"]}
        for number, item in json.loads((folder / "key.json").read_bytes()).items()
    ]


def _figures(items: Sequence[Item]) -> dict[str, Any]:
    by_type = Counter(item["type"] for item in items)
    return {
        "pairs": len(items),
        "good": with_interval(items, lambda some: fmean(item["good"] for item in some)),
        "good_in_top_three": with_interval(
            items, lambda some: fmean(item["good"] for item in some if item["rank"] <= 3)
        ),
        "auroc": with_interval(
            items, lambda some: auroc([(item.get("agreement") or 0, item["good"]) for item in some])
        ),
        "labelled_type": {
            name: {
                "share": round(pairs / len(items), 3),
                "good": round(fmean(item["good"] for item in items if item["type"] == name), 2),
            }
            for name, pairs in by_type.most_common()
        },
        "type_as_claimed": round(fmean(item["type"] == item["claimed_type"] for item in items), 3),
        "faults": Counter(item.get("why") for item in items if not item["good"]),
    }


def with_interval(
    items: Sequence[Item], figure: Callable[[Sequence[Item]], float | None]
) -> dict[str, Any]:
    """Resample whole clips, as one clip's pairs tend to stand or fall together."""
    by_video = defaultdict(list)
    for item in items:
        by_video[item["video"]].append(item)
    clips, chance = list(by_video.values()), random.Random(0)
    draws = [
        figure([item for clip in chance.choices(clips, k=len(clips)) for item in clip])
        for _ in range(_RESAMPLES)
    ]
    low, high = np.nanquantile(np.array(draws, dtype=float), [0.025, 0.975]).round(3).tolist()
    return {"value": round(figure(items) or 0, 3), "interval_95": [low, high]}
