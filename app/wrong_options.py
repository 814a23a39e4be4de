"""Four wrong options for each pair of a multiple-choice export."""

import random
from collections import defaultdict
from collections.abc import Iterable, Iterator

from app.errors import AppError
from app.formats.rows import Row
from gpn.text import overlap

_OPTIONS = 5
_POOL = 400  # different answers of each type


def with_choices(records: Iterable[Row], every: Iterable[Row]) -> Iterator[Row]:
    """Keep imported options. Make others from `every` pair's answers, and mark them unchecked."""
    pools: dict[str, dict[str, None]] = defaultdict(dict)
    of_video: dict[str, set[str]] = defaultdict(set)
    for record in every:
        of_video[record["video"]].add(record["answer"])
        if len(pools[record["type"]]) < _POOL:
            pools[record["type"]][record["answer"]] = None

    made = 0
    for record in records:
        if len(record.get("choices", ())) != _OPTIONS:
            wrong = _wrong(record, pools, of_video[record["video"]])
            wrong.insert(made % _OPTIONS, record["answer"])  # each position as often as the others
            extra = record.get("extra", {}) | {"options_checked": False}
            record, made = record | {"choices": wrong, "extra": extra}, made + 1
        yield record


def _wrong(record: Row, pools: dict[str, dict[str, None]], true_here: set[str]) -> list[str]:
    chance, wrong = random.Random(record["id"]), list[str]()
    for kind in sorted(pools, key=lambda kind: kind != record["type"]):
        for answer in chance.sample(list(pools[kind]), min(len(pools[kind]), 40)):
            # Whatever answers another question on this video may well answer this one too.
            if not any(overlap(answer, taken) > 0.3 for taken in (*true_here, *wrong)):
                wrong.append(answer)
            if len(wrong) == _OPTIONS - 1:
                return wrong
    raise AppError("There are too few different answers to make four wrong options for each pair.")
