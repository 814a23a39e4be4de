"""Decoding of many branches of a token tree at once."""

import math
import random
from collections.abc import Collection, Sequence

from gpn.pretrained.language_model import LanguageModel
from gpn.pretrained.prompts import Prompts
from gpn.pretrained.token_tree import TokenTree

_CHOICES = 8
_MAX_ANSWER_TOKENS = 12


def complete(
    model: LanguageModel,
    tree: TokenTree,
    nodes: Sequence[int],
    *,
    stop: str,
    max_tokens: int,
    avoid: Sequence[Collection[str]] | None = None,
    chances: Sequence[random.Random | None] | None = None,
    keep_unfinished: bool = False,
) -> list[str | None]:
    """Continue each node up to a character in `stop`; None where it runs on past `max_tokens`.

    `avoid` gives, for each node, the words that it may not start with. Decoding is greedy, except
    for the nodes that `chances` gives a source of randomness.
    """
    tips = dict(enumerate(nodes))
    written: list[list[int]] = [[] for _ in nodes]
    for step in range(max_tokens):
        if not tips:
            break
        best = tree.next_token_log_probs(list(tips.values())).topk(_CHOICES)
        ranked = zip(best.indices.tolist(), best.values.tolist(), strict=True)
        for (branch, tip), (choices, log_probs) in zip(list(tips.items()), ranked, strict=True):
            if chances and (chance := chances[branch]):
                choices = chance.choices(choices, list(map(math.exp, log_probs)))
            banned = avoid[branch] if avoid and step == 0 else ()
            token = next((t for t in choices if model.piece(t).strip() not in banned), choices[0])
            del tips[branch]
            if token in model.end_tokens:
                continue
            written[branch].append(token)
            if not any(mark in model.piece(token) for mark in stop):
                tips[branch] = tip
        if step + 1 < max_tokens:
            tips = {branch: tree.extend(tip, written[branch][-1:]) for branch, tip in tips.items()}
    dropped = () if keep_unfinished else tips
    return [None if branch in dropped else model.text(each) for branch, each in enumerate(written)]


def write_answers(prompts: Prompts, nodes: Sequence[int]) -> list[str]:
    """Answer at each node; an answer that rambles comes back empty."""
    replies = complete(
        prompts.model, prompts.tree, nodes, stop=".\n", max_tokens=_MAX_ANSWER_TOKENS
    )
    return [prompts.style.answer(reply or "") for reply in replies]
