"""Four wrong options for each pair of a multiple-choice export."""

import random
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from sqlalchemy import Connection

from app.formats.rows import Row
from db import options
from db.schema import CURATED
from gpn.text import overlap, words

_POOL = 400  # different answers of each type
_DRAWN = 40
_NEITHER = ["it is never shown", "only in a picture on the wall", "only in a reflection"]
# For a project with too few answers of its own.
_SPARE = {
    "number": [str(number) for number in range(1, 13)],
    "color": [
        "red",
        "blue",
        "green",
        "yellow",
        "black",
        "white",
        "brown",
        "pink",
        "purple",
        "gray",
    ],
}
_THINGS = [
    "a ladder",
    "a violin",
    "a kite",
    "an anchor",
    "a cactus",
    "a lantern",
    "a sled",
    "a drum",
]


class AnswerPool:
    def __init__(self, pairs: Iterable[Sequence[Any]]) -> None:
        """Take each pair's type, answer and video."""
        self.of_video: dict[str, set[str]] = defaultdict(set)
        answers: dict[str, dict[str, None]] = defaultdict(dict)
        for kind, answer, video in pairs:
            self.of_video[video].add(answer)
            if len(answers[kind]) < _POOL and options.SEPARATOR not in answer:
                answers[kind][answer] = None
        self._by_type = {kind: list(own) for kind, own in answers.items()}

    def rivals(self, key: str, kind: str, right: str, true_here: Collection[str]) -> Iterator[str]:
        """Yield other videos' answers, of the same type as far as they go. No two are alike."""
        if (said := words(right)[:1]) in (["yes"], ["no"]):
            yield from ("no" if said == ["yes"] else "yes", *_NEITHER)
            return
        chance, taken = random.Random(key), [right]
        others = [] if kind in _SPARE else [o for k, o in self._by_type.items() if k != "yes_no"]
        for answers in (self._by_type.get(kind, []), _SPARE.get(kind, []), *others, _THINGS):
            for answer in chance.sample(answers, min(len(answers), _DRAWN)):
                # Whatever answers another question on this video may well answer this one too.
                avoided = taken if answers is _THINGS else (*taken, *true_here)
                if not any(overlap(answer, each) > 0.3 for each in avoided):
                    taken.append(answer)
                    yield answer


def with_choices(
    connection: Connection, records: Iterable[Row], every: Iterable[Row]
) -> Iterator[Row]:
    """Keep imported options, or else proposed ones, or else draw on `every` pair's answers."""
    pool = AnswerPool((each["type"], each["answer"], each["video"]) for each in every)
    any_proposed, made = options.any_made(connection), 0
    for record in records:
        if len(record.get("choices", ())) != options.COUNT + 1:
            found = options.of_pair(connection, record["id"]) if any_proposed else None
            if found and found.status != "rejected":
                wrong, checked = options.split(found.answer), found.status in CURATED
            else:
                true_here = pool.of_video[record["video"]]
                rivals = pool.rivals(record["id"], record["type"], record["answer"], true_here)
                wrong, checked = list(islice(rivals, options.COUNT)), False
            wrong.insert(made % (options.COUNT + 1), record["answer"])  # each position in turn
            extra = record.get("extra", {}) | {"options_checked": checked}
            record, made = record | {"choices": wrong, "extra": extra}, made + 1
        yield record
