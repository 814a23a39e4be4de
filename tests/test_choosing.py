import random
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gpn.choosing import Mix, choose
from gpn.question_types import TYPES, QuestionType, infer_type, with_defaults
from gpn.records import Pair, Proposal
from gpn.screening import repeats


def scored(question, answer, agreement, question_type=None, blind_chance=0):
    pair = Pair(question, answer, question_type or infer_type(question))
    return Proposal(pair, "", {}, agreement, blind_chance)


def answers(candidates, count, mix=None):
    return [each.pair.answer for each in choose(candidates, count, mix or Mix())]


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        (("What is he holding?", "a knife"), ("What is he using to cut?", "knife"), True),
        (("What is he holding?", "a knife"), ("Is the man holding a knife?", "yes"), True),
        (("What is he wearing?", "a red hat"), ("What color is the man's hat?", "red"), True),
        (
            ("What color is the hat?", "red"),
            ("What color is the hat worn by the chef?", "red"),
            True,
        ),
        (("What is before the dog?", "a cat"), ("What is after the cat?", "a dog"), True),
        (("What color is the hat?", "red"), ("What color is the car?", "red"), False),
        (("Is he holding a cup?", "no"), ("Is he wearing a hat?", "no"), False),
    ],
)
def test_the_same_fact_is_recognised_in_other_words(first, second, same):
    one, other = (Pair(*each, infer_type(each[0])) for each in (first, second))
    assert repeats(one, other) == repeats(other, one) == same


@given(st.lists(st.tuples(st.sampled_from(TYPES), st.floats(0.5, 1)), min_size=3, max_size=14))
def test_the_top_three_differ_in_type(drafts):
    candidates = [scored(f"q{n}", f"a{n}", score, kind) for n, (kind, score) in enumerate(drafts)]
    chosen = choose(candidates, 8, Mix())
    top = min(3, len({kind for kind, _ in drafts}))
    assert len({each.pair.type for each in chosen[:top]}) == top
    assert chosen == sorted(chosen, key=lambda each: -each.agreement)


def test_long_shots_only_fill_a_list_up_to_three():
    assert len(answers([scored(f"Why {n}?", str(n), 0.1, TYPES[n]) for n in range(9)], 8)) == 3


def test_a_question_asked_before_or_easily_guessed_gives_way():
    fresh = scored("Why does it fall?", "wind", 0.7)
    stale = scored("Why run?", "fear", 0.8)
    assert answers([fresh, stale], 1) == ["fear"]
    assert answers([fresh, stale], 1, Mix(recent=[Pair("Why run?", "joy", "other")])) == ["wind"]
    assert answers([fresh, scored("Why run?", "fear", 0.8, blind_chance=0.9)], 1) == ["wind"]


def test_over_many_clips_types_follow_their_shares_and_yes_is_balanced():
    own = [QuestionType("tool", "", 0.5, ("Which tool?",)), QuestionType("yes_no", "", 0.25)]
    mix, chance, shown = Mix(with_defaults(own)), random.Random(0), []
    for clip in range(100):
        kinds = ["tool"] * 5 + ["color", "motion", "object", "spatial"]
        candidates = [
            scored(f"q{clip}x{n}", f"a{clip}x{n}", chance.uniform(0.5, 0.9), kind)
            for n, kind in enumerate(kinds)
        ]
        for n, (answer, bonus) in enumerate([("yes", 0.15), ("yes", 0.15), ("no", 0), ("no", 0)]):
            candidates.append(
                scored(f"b{clip}x{n}", answer, chance.uniform(0.5, 0.8) + bonus, "yes_no")
            )
        shown += [each.pair for each in choose(candidates, 8, mix)]
    types, said = Counter(pair.type for pair in shown), Counter(pair.answer for pair in shown)
    assert 0.35 < types["tool"] / len(shown) < 0.55 and 0.2 < types["yes_no"] / len(shown) < 0.3
    assert 0.4 < said["yes"] / types["yes_no"] < 0.6
