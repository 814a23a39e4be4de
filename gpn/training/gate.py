"""Whether a new version has earned its place.

Accepted pairs are the live model's own words and flatter it, so the test is text that people wrote.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np
from scipy import stats

from gpn.agreement import Signals
from gpn.options import MIN_GATE_VIDEOS

_LUCK = 0.05
_CONTESTS_TO_WIN = 0.65
_RESAMPLES = 2000
# Learning a house style must take some probability from the old wording.
_ACCEPTED_MARGIN = 0.3  # nats a token
_RANKING_MARGIN = 0.05  # AUROC
_VARIETY_MARGIN = 0.15  # as a share of the live version's figure


@dataclass(frozen=True)
class Measurement:
    human: dict[str, float]  # mean log-likelihood a token, by video
    accepted: dict[str, float]
    judged: Sequence[tuple[Signals, float, bool]]  # with the agreement given, and the outcome
    distinct_questions: float | None  # a clip
    written: Sequence[Signals] = ()  # of people's corrections

    def verdicts(self) -> list[tuple[Signals, bool]]:
        """Return what the version's agreement is calibrated on."""
        judged = [(signals, accepted) for signals, _, accepted in self.judged]
        return judged + [(signals, True) for signals in self.written]

    def figures(self) -> dict[str, float | None]:
        return {
            "human": fmean(self.human.values()) if self.human else None,
            "accepted": fmean(self.accepted.values()) if self.accepted else None,
            "ranking": auroc([(agreement, accepted) for _, agreement, accepted in self.judged]),
            "variety": self.distinct_questions,
        }


@dataclass(frozen=True)
class Decision:
    passed: bool
    reason: str


def decide(live: Measurement, new: Measurement, contests: Sequence[bool]) -> Decision:
    """`contests` are the outcomes of `contest_answers`, as the live version judged them."""
    gains = [new.human[video] - live.human[video] for video in live.human]
    if len(gains) < MIN_GATE_VIDEOS:
        return Decision(
            False,
            f"It cannot be judged yet: that takes {MIN_GATE_VIDEOS} held-out videos with a pair "
            f"that someone edited, wrote or imported, and there were {len(gains)} when it began.",
        )
    evidence = (
        f"{fmean(gains):+.2f} nats a token on {len(gains)} held-out videos, "
        f"at least {(least := lower_bound(gains)):+.2f} with 95% confidence"
    )
    if least <= 0:
        return Decision(False, f"It is not clearly better at what people wrote ({evidence}).")
    # Careless verdicts can be learned as well as careful ones, and would pass the test above.
    won, lost = contests.count(True), contests.count(False)
    if won < _CONTESTS_TO_WIN * (won + lost) or stats.binom.sf(won - 1, won + lost, 0.5) > _LUCK:
        return Decision(
            False,
            f"It is better at what people wrote ({evidence}), but their answers do not clearly fit "
            f"the videos: {won} beat another video's answer, and {lost} lost to one. "
            "Check the verdicts, or review more.",
        )
    if setbacks := _setbacks(live, new):
        return Decision(
            False, f"It is better at what people wrote ({evidence}), but {' and '.join(setbacks)}."
        )
    return Decision(
        True,
        f"It is better at what people wrote ({evidence}), and holds up on accepted pairs, "
        "ranking and variety.",
    )


def lower_bound(values: Sequence[float]) -> float:
    """Bound the mean from below by a bootstrap, and by Student's t, which few values need."""
    draws = np.random.default_rng(0).choice(values, (_RESAMPLES, len(values))).mean(axis=1)
    student = fmean(values) - stats.t.isf(_LUCK, len(values) - 1) * stats.sem(values)
    return float(min(np.quantile(draws, _LUCK), student))


def auroc(scored: Sequence[tuple[float, bool]]) -> float | None:
    """Return the chance that a good item outscores a bad one; None without both kinds."""
    good = [score for score, is_good in scored if is_good]
    bad = [score for score, is_good in scored if not is_good]
    if not good or not bad:
        return None
    return float(stats.mannwhitneyu(good, bad).statistic) / (len(good) * len(bad))


def _setbacks(live: Measurement, new: Measurement) -> list[str]:
    before, after = live.figures(), new.figures()
    accepted = sum(outcome for _, _, outcome in live.judged)
    scarcer_kind = max(1, min(accepted, len(live.judged) - accepted))
    margins = {
        "accepted": ("accepted pairs became less likely", _ACCEPTED_MARGIN),
        # AUROC on a few verdicts moves by chance, by about this much.
        "ranking": ("its ranking is worse", max(_RANKING_MARGIN, 0.5 / math.sqrt(scarcer_kind))),
        "variety": ("its questions vary less", _VARIETY_MARGIN * (before["variety"] or 0)),
    }
    return [
        complaint
        for name, (complaint, margin) in margins.items()
        if (old := before[name]) is not None
        and (now := after[name]) is not None
        and now < old - margin
    ]
