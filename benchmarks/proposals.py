"""What can be told of an export of proposals, and of a scored probe, with no labelling."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from app.formats import json_text
from benchmarks.labels import Item, with_interval
from gpn.evaluation.metrics import variety
from gpn.text import content_words, plain_answer, words
from gpn.training.gate import auroc


def run(export: Path, probe: Path | None) -> dict[str, Any]:
    items = [record for _, record in json_text.read(export)]
    by_video = defaultdict(list)
    for item in sorted(items, key=lambda item: -item["agreement"]):
        by_video[item["video"]].append(item)
    types = Counter(item["type"] for item in items)
    figures = {
        "clips": len(by_video),
        "pairs_per_clip": round(len(items) / len(by_video), 2),
        **variety([item["question"] for item in items]),
        "types": {name: round(n / len(items), 3) for name, n in types.most_common()},
        "top_three_differ_in_type": fmean(
            len({item["type"] for item in own[:3]}) == len(own[:3]) for own in by_video.values()
        ),
        "yes": fmean(item["answer"] == "yes" for item in items if item["type"] == "yes_no"),
        "guessed_from_the_question": fmean(
            _guess(item, items) == plain_answer(item["answer"]) for item in items
        ),
    }
    if probe:
        figures["probe_auroc"] = with_interval(
            [record for _, record in json_text.read(probe)],
            lambda some: auroc([(item["agreement"], item["label"] == "true") for item in some]),
        )
    return figures


def _guess(asked: Item, items: Sequence[Item]) -> str:
    """Let the other clips' questions of the same opening vote, each by how alike it is."""
    own = content_words(asked["question"])
    votes: dict[str, float] = defaultdict(float)
    for item in items:
        if item["video"] != asked["video"] and item["type"] == asked["type"]:
            other = content_words(item["question"])
            same_end = words(item["question"])[-1] == words(asked["question"])[-1]
            votes[plain_answer(item["answer"])] += (1 + same_end) * (
                len(own & other) / len(own | other)
            ) ** 2
    return max(votes, key=lambda answer: votes[answer], default="")
