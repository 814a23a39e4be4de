"""The pretester: answers from its own frames and the question alone."""

import math
from collections.abc import Sequence

from gpn.matcher import Matcher
from gpn.pretrained.generator import write_answers
from gpn.pretrained.prompts import Prompts
from gpn.records import Pair, Sheet


def pretest(prompts: Prompts, matcher: Matcher, pairs: Sequence[Pair]) -> list[Sheet]:
    asked = [prompts.ask(prompts.pretester_view(pair.span), pair.question) for pair in pairs]
    # Proposals branch off after the question, so the pretester's own answers cannot see them.
    own_answers = write_answers(prompts, asked)

    continuations = []
    for pair, node in zip(pairs, asked, strict=True):
        proposal = prompts.answer_tokens(pair.answer)
        continuations += [
            (node, proposal),
            (prompts.pretester_view(pair.span), prompts.question_tokens(pair.question)),
            (prompts.ask(prompts.blind_view(), pair.question), proposal),
        ]
    totals = prompts.tree.log_likelihoods(continuations)
    return [
        Sheet(
            answer=answer,
            proposal_log_prob=seeing,
            blind_chance=math.exp(blind),
            # Centred and scaled by what SigLIP 2 and SmolVLM2 usually give.
            pair_in_clip=(whole - 0.1) / 0.035,
            answer_in_clip=(alone - 0.055) / 0.025,
            natural_question=question / len(prompts.question_tokens(pair.question)) + 2,
        )
        for pair, answer, seeing, question, blind, (whole, alone) in zip(
            pairs,
            own_answers,
            totals[0::3],
            totals[1::3],
            totals[2::3],
            matcher.similarities(prompts.clip, pairs),
            strict=True,
        )
    ]
