"""The pretester: answers from the frames and the question alone, then checks the pair's claims."""

import math
from collections.abc import Sequence

import numpy as np

from gpn.feature_cache import FRAMES_PER_CLIP
from gpn.matcher import Matcher
from gpn.pretrained.claims import claims_of
from gpn.pretrained.decoding import write_answers
from gpn.pretrained.prompts import Prompts
from gpn.pretrained.verifying import Verifier
from gpn.records import Pair, Sheet

_NO_PREMISE = 3.0  # log-odds, as for a premise that plainly holds
_FRAMES_ANSWERED = 3  # on which the checker answers the question itself


def pretest(
    prompts: Prompts, verifier: Verifier, matcher: Matcher, pairs: Sequence[Pair]
) -> list[Sheet]:
    asked = [prompts.ask_pretester(pair) for pair in pairs]
    # Proposals branch off after the question, so the pretester's own answers cannot see them.
    own_answers = write_answers(prompts, asked)

    continuations = []
    for pair, node in zip(pairs, asked, strict=True):
        proposal = prompts.answer_tokens(pair.answer)
        blind = prompts.ask(prompts.blind_view(), pair.question)
        continuations += [(node, proposal), (blind, proposal)]
    totals = prompts.tree.log_likelihoods(continuations)
    # A question for yes or no is as right about what is absent as about what is there.
    pictured = [pair for pair in pairs if pair.type != "yes_no"]
    similar = dict(zip(pictured, matcher.similarities(prompts.clip, pictured), strict=True))

    sheets = []
    for pair, answer, seeing, blind_total, checks in zip(
        pairs, own_answers, totals[0::2], totals[1::2], _check_claims(verifier, pairs), strict=True
    ):
        if pair in similar:
            checks |= _fit_to_clip(pair, *similar[pair], gain=seeing - blind_total)
        sheets.append(Sheet(answer, seeing, math.exp(blind_total), checks))
    return sheets


def weigh_wording(prompts: Prompts, pairs: Sequence[Pair], sheets: Sequence[Sheet]) -> None:
    """Add how readily a fine-tuned generator asks each question: is it in the project's manner?"""
    asked = [
        (prompts.controller(p.type, p.span), prompts.question_tokens(p.question)) for p in pairs
    ]
    for sheet, (_, tokens), total in zip(
        sheets, asked, prompts.tree.log_likelihoods(asked), strict=True
    ):
        sheet.checks["question_likelihood"] = max(total / len(tokens) + 1, -3)


def _fit_to_clip(pair: Pair, whole: float, alone: float, *, gain: float) -> dict[str, float]:
    """These catch a pair of another clip. They cannot tell good from fair, so they are capped."""
    named = pair.type not in ("color", "number")  # "red" and "2" look like nothing
    return {
        # Centred and scaled by what SigLIP 2 usually gives.
        "pair_in_clip": min((whole - 0.1) / 0.035, 0),
        "answer_in_clip": min((alone - 0.055) / 0.025, 0.5) * named,
        "gain_from_video": min(max(gain / 3, -2), 0.5),
    }


def _check_claims(verifier: Verifier, pairs: Sequence[Pair]) -> list[dict[str, float]]:
    """A pair's claims must hold together, so they are judged on the frame that suits them best."""
    every_frame = range(FRAMES_PER_CLIP)
    every = [claims_of(pair) for pair in pairs]
    checked = verifier.checked(
        (frame, claim)
        for claims in every
        for claim in (*claims.premises, *claims.elsewhere, claims.answer)
        for frame in every_frame
    )

    def odds(claim: str, frames: Sequence[int]) -> list[float]:
        return [checked[frame, claim].odds for frame in frames]

    found, best_frames = [], []
    for pair, claims in zip(pairs, every, strict=True):
        frames = verifier.prompts.clip.frames_within(pair.span, FRAMES_PER_CLIP)
        answer = claims.sign * np.array(odds(claims.answer, frames))
        premises = np.array(
            [odds(claim, frames) for claim in claims.premises] or [[_NO_PREMISE] * len(frames)]
        )
        doubt = np.logaddexp(0, -np.vstack([premises, answer])).sum(0)  # -log P(all are true)
        best, *_ = order = doubt.argsort()[:_FRAMES_ANSWERED]
        elsewhere = (max(odds(claim, every_frame)) for claim in claims.elsewhere)
        best_frames.append([frames[index] for index in order])
        found.append(
            {
                "answer_checked": answer[best] / 2 - 1,
                "premise_checked": min([premises[:, best].min(), *elsewhere]) / 2 - 1,
                "checked_twice": -np.log(doubt[order[:2][-1]] + 1e-3) - 1.5,
                "denial": claims.sign < 0,
            }
        )

    judged = list(zip(pairs, every, best_frames, found, strict=True))
    verifier.checked((f, claims.question) for _, claims, frames, _ in judged for f in frames)
    believed = verifier.believed((frames[0], claims.answer) for _, claims, frames, _ in judged)
    for pair, claims, frames, checks in judged:
        checks["answer_believed"] = claims.sign * believed[frames[0], claims.answer] - 1
        if pair.type != "yes_no":
            chances = [checked[frame, claims.question].chance_of(pair.answer) for frame in frames]
            checks["second_answer"] = 3 * np.mean(chances) - 1
    return [{name: float(value) for name, value in checks.items()} for checks in found]
