"""From clips to ranked pairs: draft, screen, pretest, score, choose."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from gpn.agreement import Ranker, signals
from gpn.backbone import Network
from gpn.records import Clip, Pair, Proposal, Sheet
from gpn.screening import fault, repeats

_REPEATED_TYPE_PENALTY = 0.35  # in agreement: how much better a second pair of a type must be
_LONG_SHOT = 0.2  # pairs below this only fill a list up to half


@dataclass(frozen=True)
class Proposer:
    network: Network
    ranker: Ranker

    def propose(self, clips: Sequence[Clip], count: int) -> dict[Clip, list[Proposal]]:
        """Return up to `count` varied pairs for each clip, best agreement first."""
        return self.rank(self.network.propose(clips), count)

    def rank(self, drafts: Mapping[Clip, Sequence[Pair]], count: int) -> dict[Clip, list[Proposal]]:
        sound = {
            clip: [pair for pair in dict.fromkeys(pairs) if not fault(pair)]
            for clip, pairs in drafts.items()
        }
        return {clip: choose(scored, count) for clip, scored in self.score(sound).items()}

    def score(self, asked: Mapping[Clip, Sequence[Pair]]) -> dict[Clip, list[Proposal]]:
        """Give each pair its agreement, which depends on no other pair."""
        sheets = self.network.pretest(asked)
        return {clip: list(map(self._scored, pairs, sheets[clip])) for clip, pairs in asked.items()}

    def _scored(self, pair: Pair, sheet: Sheet) -> Proposal:
        evidence = signals(pair, sheet)
        agreement = self.ranker.agreement(evidence)
        return Proposal(pair, sheet.answer, evidence, agreement, sheet.blind_chance)


def choose(candidates: Sequence[Proposal], count: int) -> list[Proposal]:
    """Pick the best candidates that repeat no fact, spreading them over the types."""
    chosen: list[Proposal] = []
    taken: Counter[str] = Counter()
    left = list(candidates)
    while left and len(chosen) < count:
        best = max(left, key=lambda c: c.agreement - _REPEATED_TYPE_PENALTY * taken[c.pair.type])
        left = [other for other in left if other is not best]
        if best.agreement < _LONG_SHOT and len(chosen) >= count / 2:
            continue
        if not any(repeats(best.pair, other.pair) for other in chosen):
            chosen.append(best)
            taken[best.pair.type] += 1
    return sorted(chosen, key=lambda proposal: -proposal.agreement)
