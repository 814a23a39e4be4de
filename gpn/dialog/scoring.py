"""The pretester's agreement with the turns of a dialog."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from gpn.dialog import moments
from gpn.question_types import infer_type
from gpn.records import DESCRIBE, Clip, Pair, Proposal, Turn

if TYPE_CHECKING:
    from gpn.proposer import Proposer

# A sentence can be put in many ways, so the pretester's own words say nothing about it.
_ON_WORDING = ("same_answer", "answer_likelihood", "second_answer", "gain_from_video")


def pair_of_turn(turn: Turn) -> Pair:
    kind = "other" if turn.question == DESCRIBE else infer_type(turn.question)
    return Pair(
        turn.question, turn.answer, "temporal" if moments.is_narration(turn.question) else kind
    )


def can_be_seen(turn: Turn) -> bool:
    return not (moments.is_about_sound(turn.question) or turn.answer == moments.NO_CHANGE)


def score_turns(proposer: "Proposer", clip: Clip, turns: Sequence[Turn]) -> list[Proposal]:
    """What no picture can settle gets the rate at which reviewers accept such turns."""
    visible = [turn for turn in turns if can_be_seen(turn)]
    (sheets,) = proposer.score({clip: [pair_of_turn(turn) for turn in visible]}).values()
    checked = dict(zip(visible, sheets, strict=True))
    scored = []
    for turn in turns:
        proposal = checked.get(turn) or Proposal(pair_of_turn(turn), "", {"unseen": 1.0}, 0, 0)
        signals = proposal.signals | {"bias": 1.0, "in_dialog": 1.0}
        if turn.question == DESCRIBE or moments.is_narration(turn.question):
            signals = {name: value for name, value in signals.items() if name not in _ON_WORDING}
            proposal = replace(proposal, pretester_answer="")
        agreement = proposer.ranker.agreement(signals)
        scored.append(replace(proposal, signals=signals, agreement=agreement))
    return scored
