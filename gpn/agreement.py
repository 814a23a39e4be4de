"""Agreement: the estimated chance that a reviewer accepts a pair unchanged."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from gpn.records import Pair, Sheet
from gpn.text import overlap

Signals = Mapping[str, float]

# Log-odds per unit of each signal, until verdicts say otherwise.
DEFAULT_WEIGHTS = {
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
_PRIOR_PRECISION = 8.0  # a few dozen verdicts outweigh the starting weights
_NEWTON_STEPS = 25


def signals(pair: Pair, sheet: Sheet) -> dict[str, float]:
    """Return the evidence on a pair, on scales that let one prior suit every weight."""
    # "Yes" and "2" look like nothing, so their similarity to a picture is noise.
    pictured = pair.type not in ("yes_no", "number")
    return {
        "bias": 1.0,
        "same_answer": overlap(pair.answer, sheet.answer),
        "answer_likelihood": (max(sheet.proposal_log_prob, -18.0) + 3) / 3,
        "question_likelihood": sheet.natural_question,
        "pair_in_clip": sheet.pair_in_clip,
        "answer_in_clip": min(sheet.answer_in_clip, 2.0) if pictured else 0.0,
        f"type:{pair.type}": 1.0,
    }


@dataclass(frozen=True)
class Ranker:
    """A logistic model over the signals."""

    weights: dict[str, float] = field(default_factory=lambda: dict(DEFAULT_WEIGHTS))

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
