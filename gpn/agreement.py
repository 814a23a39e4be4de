"""Agreement: the estimated chance that a reviewer accepts a pair unchanged."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from gpn.records import Pair, Sheet
from gpn.text import overlap

Signals = Mapping[str, float]

# Log-odds per unit of each signal, until verdicts say otherwise.
_COMPACT = {
    "bias": -0.3,
    "same_answer": 1.0,
    "answer_likelihood": 0.7,
    "question_likelihood": 0.2,
    "pair_in_clip": 0.6,
    "answer_in_clip": 0.5,
    # With few answers to choose from, the pretester often agrees by chance.
    "type:yes_no": -0.5,
    "type:number": -0.7,
    "type:temporal": -0.6,
}
# Fitted to model-labelled drafts and to the probe, on training clips: see docs/quality.md.
_PRETRAINED = {
    "bias": -0.5,
    "answer_checked": 0.76,
    "checked_twice": 0.13,
    "premise_checked": 0.05,
    "second_answer": 0.44,
    "answer_believed": 0.19,
    "answer_likelihood": 0.34,
    "gain_from_video": 0.5,
    "pair_in_clip": 0.77,
    "answer_in_clip": 0.34,
    "denial": 1.05,
    "question_likelihood": 0.5,  # not fitted: only fine-tuned versions give it
    "unseen": 1.5,  # nor is this: a dialog's turn that no picture settles
    "type:color": -0.5,
    "type:location": 0.2,
    "type:motion": 0.4,
    "type:number": 0.4,
    "type:object": -0.4,
    "type:spatial": -0.4,
    "type:temporal": -0.2,
    "type:yes_no": 0.15,
}
DEFAULT_WEIGHTS = {"pretrained": _PRETRAINED, "compact": _COMPACT}
_PRIOR_PRECISION = 8.0  # a few dozen verdicts outweigh the starting weights
_NEWTON_STEPS = 25


def signals(pair: Pair, sheet: Sheet) -> dict[str, float]:
    """Return the evidence on a pair, on scales that let one prior suit every weight."""
    return {
        "bias": 1.0,
        "same_answer": overlap(pair.answer, sheet.answer),
        "answer_likelihood": (max(sheet.proposal_log_prob, -18.0) + 3) / 3,
        f"type:{pair.type}": 1.0,
        **sheet.checks,
        **({"from_server": 1.0} if pair.drafter else {}),
    }


@dataclass(frozen=True)
class Ranker:
    """A logistic model over the signals."""

    weights: dict[str, float]

    def agreement(self, evidence: Signals) -> float:
        log_odds = sum(self.weights.get(name, 0.0) * value for name, value in evidence.items())
        return 0.5 * (1 + math.tanh(log_odds / 2))

    def refitted(self, judged: Sequence[tuple[Signals, bool]]) -> "Ranker":
        """Fit to verdicts, with these weights as the prior: few verdicts move them little."""
        if not judged:
            return self
        names = sorted(set(self.weights).union(*(evidence for evidence, _ in judged)))
        inputs = np.array([[evidence.get(name, 0.0) for name in names] for evidence, _ in judged])
        accepted = np.array([outcome for _, outcome in judged], dtype=float)
        prior = np.array([self.weights.get(name, 0.0) for name in names])
        # Starting from zero, where curvature is greatest, keeps Newton's steps from overshooting.
        weights = np.zeros_like(prior)
        for _ in range(_NEWTON_STEPS):
            chance = 0.5 * (1 + np.tanh(inputs @ weights / 2))
            gradient = inputs.T @ (chance - accepted) + _PRIOR_PRECISION * (weights - prior)
            curvature = (inputs.T * chance * (1 - chance)) @ inputs
            weights -= np.linalg.solve(curvature + _PRIOR_PRECISION * np.eye(len(names)), gradient)
        return Ranker(dict(zip(names, weights.tolist(), strict=True)))
