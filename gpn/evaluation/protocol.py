"""Measuring a version against reference pairs."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from more_itertools import sliced

from gpn.choosing import Mix
from gpn.evaluation.metrics import answer_accuracy, question_scores, variety
from gpn.proposer import Proposer
from gpn.records import Clip, Pair, Report, report_nothing
from gpn.text import plain_answer

References = Mapping[Clip, Sequence[Pair]]


def evaluate(
    proposer: Proposer,
    references: References,
    *,
    pairs_per_clip: int,
    clips_per_batch: int,
    mix: Mix,
    report: Report = report_nothing,
) -> dict[str, Any]:
    drafts: dict[Clip, list[Pair]] = {}
    shown, answered = [], []
    for batch in sliced(list(references), clips_per_batch):
        report("Evaluating", len(drafts), len(references))
        written = proposer.network.propose(batch)
        drafts |= written
        for proposals in proposer.rank(written, pairs_per_clip, mix).values():
            shown += [proposal.pair.question for proposal in proposals]
        for clip, sheets in proposer.network.pretest({c: references[c] for c in batch}).items():
            answered += [
                (pair.type, plain_answer(sheet.answer), plain_answer(pair.answer))
                for pair, sheet in zip(references[clip], sheets, strict=True)
            ]
    report("Scoring the questions", 0, 0)
    return {
        **score_drafts(drafts, references),
        **answer_accuracy(answered),
        **variety(shown),
        "clips": len(references),
        "reference_pairs": len(answered),
    }


def score_drafts(drafts: References, references: References) -> dict[str, float | None]:
    """For each clip and type in the references, score the first draft against all of them."""
    groups = by_clip_and_type(references)
    written = by_clip_and_type(drafts)
    return question_scores(
        [written[key][0].question if key in written else "" for key in groups],
        [[pair.question for pair in group] for group in groups.values()],
    )


def by_clip_and_type(pairs: References) -> dict[tuple[Clip, str], list[Pair]]:
    groups = defaultdict(list)
    for clip, own in pairs.items():
        for pair in own:
            groups[clip, pair.type].append(pair)
    return dict(groups)
