"""The pretester: answers from its own frames and the question alone."""

import math
from collections.abc import Sequence

from gpn.pretrained.generator import write_answers
from gpn.pretrained.prompts import Prompts
from gpn.records import Pair, Sheet


def pretest(prompts: Prompts, pairs: Sequence[Pair]) -> list[Sheet]:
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
            question_log_prob=question / len(prompts.question_tokens(pair.question)),
            blind_chance=math.exp(blind),
        )
        for pair, answer, seeing, question, blind in zip(
            pairs, own_answers, totals[0::3], totals[1::3], totals[2::3], strict=True
        )
    ]
