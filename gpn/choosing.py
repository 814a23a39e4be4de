"""Which of a clip's scored drafts a reviewer is shown."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from gpn.options import Traits
from gpn.question_types import DEFAULT_TYPES, EASY_TYPES, QuestionType
from gpn.records import Pair, Proposal
from gpn.screening import repeats
from gpn.text import plain_answer

_VARIED_TOP = 3
# What each of these costs a pair, in agreement.
_SAME_TYPE_IN_CLIP = 0.2  # for each pair of a type of ordinary share that the clip has already
_ASKED_BEFORE = 0.25
_GUESSABLE = 0.3  # times the chance of guessing its answer
_PER_SURPLUS_PAIR = 0.03  # of its type, or of yeses over noes
_MOST_STEERING = 0.3  # no share is worth a worse pair than this
_ORDINARY_SHARE = 0.15
_MOST_OVER_SHARE = 1.33


class Mix:
    """What a collection has been given lately, against what its owner wants."""

    def __init__(
        self,
        types: Sequence[QuestionType] = DEFAULT_TYPES,
        recent: Iterable[Pair] = (),
        long_shot: float = Traits.long_shot,
    ) -> None:
        self.long_shot = long_shot
        self.shares = {each.name: each.share for each in types}
        self._types: Counter[str] = Counter()
        self._questions: set[str] = set()
        self._answers: dict[str, Counter[str]] = defaultdict(Counter)
        for pair in recent:
            self.note(pair)

    def note(self, pair: Pair) -> None:
        self._types[pair.type] += 1
        self._questions.add(pair.question)
        self._answers[pair.type][plain_answer(pair.answer)] += 1

    def wants(self, pair: Pair) -> bool:
        """Types that the project does not list, as an imported set may have, are welcome."""
        return self.shares.get(pair.type) != 0

    def cost(self, proposal: Proposal) -> float:
        pair = proposal.pair
        share = self.shares.get(pair.type, _ORDINARY_SHARE)
        cost = _steering(self._types[pair.type] - share * self._types.total())
        cost += _ASKED_BEFORE * (pair.question in self._questions)
        answers, answer = self._answers[pair.type], plain_answer(pair.answer)
        if pair.type == "yes_no":
            return cost + _steering(2 * (2 * answers[answer] - answers.total()))
        usual = answers[answer] / (self._types[pair.type] + 5)
        return cost + _GUESSABLE * max(usual, proposal.blind_chance)

    def has_room_for(self, pair: Pair, beside: Sequence[Proposal]) -> bool:
        """Easy kinds of pair would fill every list, so they stop soon after their share."""
        if pair.type not in EASY_TYPES:
            return True
        count = self._types[pair.type] + sum(each.pair.type == pair.type for each in beside)
        return count <= _MOST_OVER_SHARE * self.shares.get(pair.type, 1) * self._types.total() + 2

    def varied(self, top: Sequence[Proposal]) -> bool:
        """Only a type that is wanted in over a third of pairs may come twice at the top."""
        types = [p.pair.type for p in top if self.shares.get(p.pair.type, 0) <= 1 / _VARIED_TOP]
        return len(set(types)) == len(types)

    def cost_of_another(self, question_type: str) -> float:
        share = self.shares.get(question_type, _ORDINARY_SHARE)
        return _SAME_TYPE_IN_CLIP * _ORDINARY_SHARE / max(share, _ORDINARY_SHARE)


def _steering(surplus: float) -> float:
    return max(-_MOST_STEERING, min(_MOST_STEERING, _PER_SURPLUS_PAIR * surplus))


def choose(candidates: Sequence[Proposal], count: int, mix: Mix) -> list[Proposal]:
    """Pick good pairs that repeat no fact, and note them in `mix`. Best agreement first."""
    worth = [each.agreement - mix.cost(each) for each in candidates]
    chosen: list[Proposal] = []
    penalty: dict[str, float] = defaultdict(float)
    # Long shots come last, whatever the mix would like.
    for long_shots, limit in ((False, count), (True, min(count, _VARIED_TOP))):
        left = [
            i for i, each in enumerate(candidates) if (each.agreement < mix.long_shot) == long_shots
        ]
        put_off: list[int] = []
        while left and len(chosen) < limit:
            left.remove(
                index := max(left, key=lambda i: worth[i] - penalty[candidates[i].pair.type])
            )
            best = candidates[index]
            repeated = any(repeats(best.pair, other.pair) for other in chosen)
            if repeated or not mix.has_room_for(best.pair, chosen):
                continue
            longer = sorted([*chosen, best], key=lambda proposal: -proposal.agreement)
            if mix.varied(longer[:_VARIED_TOP]):
                chosen, left, put_off = longer, left + put_off, []
                penalty[best.pair.type] += mix.cost_of_another(best.pair.type)
            else:
                put_off.append(index)
    for proposal in chosen:
        mix.note(proposal.pair)
    return chosen
