"""An evaluation's figures, in words. The page and the command share them."""

from collections.abc import Mapping
from typing import Any

_QUESTION_METRICS = {
    **{f"bleu_{order}": f"BLEU-{order}" for order in range(1, 5)},
    "rouge_l": "ROUGE-L",
    "cider": "CIDEr",
    "meteor": "METEOR",
}
_WHY_MISSING = {"cider": "undefined for one item", "meteor": "unavailable: it needs Java"}


def question_rows(figures: Mapping[str, Any]) -> list[tuple[str, str]]:
    scores = [
        (title, _WHY_MISSING[name] if figures[name] is None else f"{100 * figures[name]:.1f}")
        for name, title in _QUESTION_METRICS.items()
    ]
    distinct = f"{figures['distinct_question_count']:,} of {figures['questions']:,} proposed"
    return [*scores, ("Distinct questions", distinct)]


def answer_rows(figures: Mapping[str, Any]) -> list[tuple[str, str]]:
    shares = {"all types": figures["answer_accuracy"], **figures["answer_accuracy_by_type"]}
    return [(f"Accuracy, {name}", f"{100 * share:.1f}%") for name, share in shares.items()]
