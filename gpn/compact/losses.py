"""L = L_question + CE(p, y) + lambda_a CE(s, y) + lambda_c KL, and the answerer's own loss."""

from torch import Tensor
from torch.nn.functional import cross_entropy

from gpn.compact.design import Design
from gpn.compact.generator import Outputs
from gpn.compact.tensors import Pairs
from gpn.compact.vocabulary import NO_ANSWER, PAD
from gpn.options import TrainingOptions


def generator_losses(
    outputs: Outputs, pairs: Pairs, design: Design, options: TrainingOptions
) -> dict[str, Tensor]:
    is_word = pairs.question != PAD
    word_losses = cross_entropy(outputs.word_logits, pairs.question[is_word], reduction="none")
    terms = {"question": (word_losses * pairs.weight[:, None].expand_as(is_word)[is_word]).mean()}
    if not design.answer_proposal:
        return terms

    p, s = (
        each.float().log_softmax(-1) for each in (outputs.proposal_logits, outputs.sheet_logits)
    )
    target = p.detach() if design.detach_proposal else p
    first, second = (s, target) if design.reverse_kl else (target, s)
    divergence = (first.exp() * (first - second)).sum(-1)
    return terms | {
        "proposal": (answer_losses(p, pairs) * pairs.weight).mean(),
        "pretester": options.pretester_weight * (answer_losses(s, pairs) * pairs.weight).mean(),
        "consistency": options.consistency_weight * (divergence * pairs.confirmed).mean(),
    }


def answerer_loss(logits: Tensor, pairs: Pairs) -> Tensor:
    """Cross-entropy towards right answers, and -log(1 - chance) away from wrong ones."""
    losses = answer_losses(logits, pairs)
    away = -(-(-losses).exp().clamp(max=1 - 1e-4)).log1p()
    return (losses * pairs.weight + away * (pairs.wrong & (pairs.answer != NO_ANSWER))).mean()


def answer_losses(logits: Tensor, pairs: Pairs) -> Tensor:
    """Return each pair's cross-entropy; 0 where its answer is outside the vocabulary."""
    return cross_entropy(logits.float(), pairs.answer, ignore_index=NO_ANSWER, reduction="none")
