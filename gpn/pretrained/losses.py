"""The GPN's loss (Su et al., 2021) over the tokens of a language model.

The answer proposal p is the generator's distribution over the answer's tokens, and the sheet s is
the pretester's. They lie on different branches of the tree, so s never attends to a proposal.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from gpn.options import TrainingOptions
from gpn.pretrained.prompts import Prompts
from gpn.records import Label, Pair


@dataclass(frozen=True)
class Target:
    """Tokens, and the nodes that predict them."""

    nodes: list[int]
    tokens: list[int]


def generator_targets(prompts: Prompts, pair: Pair) -> tuple[Target, Target]:
    """Return the question, and the answer proposal that follows it."""
    controller = prompts.controller(pair.type, pair.span)
    return (
        _target(prompts, controller, prompts.question_tokens(pair.question)),
        _answer_target(prompts, controller, pair),
    )


def gpn_losses(
    labels: Sequence[tuple[Prompts, Label]], options: TrainingOptions
) -> dict[str, Tensor]:
    """Return each weighted term as a mean over the labels, whose prompts share one tree."""
    # The whole tree is laid out first, so that one pass computes it.
    laid_out = [
        (
            *(() if label.source == "wrong" else generator_targets(prompts, label.pair)),
            _answer_target(prompts, prompts.pretester_view(label.pair.span), label.pair),
        )
        for prompts, label in labels
    ]
    targets = [target for group in laid_out for target in group]
    log_probs = labels[0][0].tree.next_token_log_probs([n for t in targets for n in t.nodes])
    tokens = torch.tensor([token for t in targets for token in t.tokens], device=log_probs.device)
    lengths = [len(target.tokens) for target in targets]
    picked = log_probs.gather(1, tokens[:, None])[:, 0]
    parts = iter(zip(picked.split(lengths), log_probs.split(lengths), strict=True))

    zero = log_probs.new_zeros(())
    terms = dict.fromkeys(("question", "proposal", "pretester", "consistency"), zero)
    for _, label in labels:
        if label.source == "wrong":
            chance = next(parts)[0].sum().exp().clamp(max=1 - 1e-4)
            terms["pretester"] = terms["pretester"] - options.pretester_weight * (-chance).log1p()
            continue
        (question, _), (proposal, p), (sheet, s) = next(parts), next(parts), next(parts)
        weight = options.weight_of(label.source)
        terms["question"] = terms["question"] - weight * question.mean()
        terms["proposal"] = terms["proposal"] - weight * proposal.mean()
        terms["pretester"] = terms["pretester"] - weight * options.pretester_weight * sheet.mean()
        if label.confirmed:
            pull = (p.detach().exp() * (p.detach() - s)).sum(-1).mean()
            terms["consistency"] = terms["consistency"] + options.consistency_weight * pull
    return {name: term / len(labels) for name, term in terms.items()}


def _answer_target(prompts: Prompts, view: int, pair: Pair) -> Target:
    return _target(prompts, prompts.ask(view, pair.question), prompts.answer_tokens(pair.answer))


def _target(prompts: Prompts, node: int, tokens: list[int]) -> Target:
    return Target(prompts.tree.predictors(node, tokens), tokens)
