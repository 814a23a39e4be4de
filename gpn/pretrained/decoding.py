"""Greedy decoding of many branches of a token tree at once."""

from collections.abc import Collection, Sequence

from gpn.pretrained.language_model import LanguageModel
from gpn.pretrained.token_tree import TokenTree

_CHOICES = 8


def complete(
    model: LanguageModel,
    tree: TokenTree,
    nodes: Sequence[int],
    *,
    stop: str,
    max_tokens: int,
    avoid: Sequence[Collection[str]] | None = None,
    keep_unfinished: bool = False,
) -> list[str | None]:
    """Continue each node up to a character in `stop`; None where it runs on past `max_tokens`.

    `avoid` gives, for each node, the words that it may not start with.
    """
    tips = dict(enumerate(nodes))
    written: list[list[int]] = [[] for _ in nodes]
    for step in range(max_tokens):
        if not tips:
            break
        ranked = tree.next_token_log_probs(list(tips.values())).topk(_CHOICES).indices.tolist()
        for (branch, tip), choices in zip(list(tips.items()), ranked, strict=True):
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
