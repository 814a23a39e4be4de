"""From a clip to ranked pairs: draft, screen, pretest, score, choose."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from gpn.agreement import Ranker, signals
from gpn.backbone import Network
from gpn.matcher import Matcher
from gpn.records import Clip, Pair, Proposal
from gpn.screening import fault, repeats

_PAIRS_PER_PASS = 32  # the pretester's memory grows with the square of this
_REPEATED_TYPE_PENALTY = 0.35  # in agreement: how much better a second pair of a type must be


@dataclass(frozen=True)
class Proposer:
    network: Network
    matcher: Matcher
    ranker: Ranker

    def propose(self, clip: Clip, count: int) -> list[Proposal]:
        """Return up to `count` varied pairs, best agreement first."""
        drafts = [pair for pair in dict.fromkeys(self.network.propose(clip)) if not fault(pair)]
        return choose(self.score(clip, drafts), count)

    def score(self, clip: Clip, pairs: Sequence[Pair]) -> list[Proposal]:
        """Give each pair its agreement, which depends on no other pair."""
        scored = []
        for first in range(0, len(pairs), _PAIRS_PER_PASS):
            part = pairs[first : first + _PAIRS_PER_PASS]
            sheets = self.network.pretest(clip, part)
            similarities = self.matcher.similarities(clip, part)
            for pair, sheet, (whole, answer) in zip(part, sheets, similarities, strict=True):
                evidence = signals(pair, sheet, pair_similarity=whole, answer_similarity=answer)
                agreement = self.ranker.agreement(evidence)
                scored.append(Proposal(pair, sheet.answer, evidence, agreement, sheet.blind_chance))
        return scored


def choose(candidates: Sequence[Proposal], count: int) -> list[Proposal]:
    """Pick the best candidates that repeat no fact, spreading them over the types."""
    chosen: list[Proposal] = []
    taken: Counter[str] = Counter()
    left = list(candidates)
    while left and len(chosen) < count:
        best = max(left, key=lambda c: c.agreement - _REPEATED_TYPE_PENALTY * taken[c.pair.type])
        chosen.append(best)
        taken[best.pair.type] += 1
        left = [other for other in left if other is not best and not repeats(other.pair, best.pair)]
    return sorted(chosen, key=lambda proposal: -proposal.agreement)
