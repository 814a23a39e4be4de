"""From clips to ranked pairs: draft, screen, pretest, score, choose."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from gpn.agreement import Ranker, signals
from gpn.backbone import Network
from gpn.choosing import Mix, choose
from gpn.memory import by_clip
from gpn.records import Clip, Pair, Proposal, Sheet
from gpn.screening import fault

Drafts = Mapping[Clip, Sequence[Pair]]


@dataclass(frozen=True)
class Proposer:
    network: Network
    ranker: Ranker

    def drafts(self, clips: Sequence[Clip]) -> dict[Clip, list[Pair]]:
        return by_clip(lambda some: self.network.propose(list(some)), dict.fromkeys(clips))

    def rank(self, drafts: Drafts, count: int, mix: Mix) -> dict[Clip, list[Proposal]]:
        """Return up to `count` varied pairs for each clip, best agreement first."""
        sound = {
            clip: [pair for pair in dict.fromkeys(pairs) if mix.wants(pair) and not fault(pair)]
            for clip, pairs in drafts.items()
        }
        return {clip: choose(scored, count, mix) for clip, scored in self.score(sound).items()}

    def score(self, asked: Drafts) -> dict[Clip, list[Proposal]]:
        """Give each pair its agreement, which depends on no other pair."""
        sheets = by_clip(self.network.pretest, asked)
        return {clip: list(map(self._scored, pairs, sheets[clip])) for clip, pairs in asked.items()}

    def _scored(self, pair: Pair, sheet: Sheet) -> Proposal:
        evidence = signals(pair, sheet)
        agreement = self.ranker.agreement(evidence)
        return Proposal(pair, sheet.answer, evidence, agreement, sheet.blind_chance)
