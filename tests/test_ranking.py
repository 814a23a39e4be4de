import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gpn.agreement import Ranker
from gpn.question_types import infer_type
from gpn.records import Pair
from gpn.screening import fault
from gpn.training.gate import Measurement, auroc, decide, lower_bound


def pair(question, answer):
    return Pair(question, answer, infer_type(question))


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("what is the man doing", "motion"),
        ("What is behind the dog?", "spatial"),
        ("what happened after the jump", "temporal"),
        ("Is the car's colour red?", "yes_no"),
        ("What colour is the car?", "color"),
        ("What is she holding?", "object"),
        ("Where is the boy?", "location"),
        ("How many red cars pass?", "number"),
        ("Why does he laugh?", "other"),
    ],
)
def test_types_are_told_from_the_question(question, expected):
    assert infer_type(question) == expected


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("What is the name of the band?", "the Fixers"),
        ("Who is the man in the blue suit?", "the president"),
        ("What is the woman's name?", "Ada"),
        ("What kind of animal is the lion?", "a lion"),
        ("Is the man inside or outside?", "yes"),
        ("How many dogs are there?", "brown"),
        ("What color is the floor?", "wooden"),
        ("What is the man holding?", "nothing"),
        ("What is the lion doing to the lion?", "biting"),
    ],
)
def test_pairs_not_worth_a_look_are_screened_out(question, answer):
    assert fault(pair(question, answer))
    assert not fault(pair("What is the man holding?", "a knife"))


def test_refitting_finds_the_weights_behind_the_verdicts():
    random = np.random.default_rng(0)
    judged = [
        ({"bias": 1.0, "same_answer": x}, random.random() < 1 / (1 + np.exp(2 * x - 1)))
        for x in random.normal(size=5000)
    ]
    weights = Ranker({}).refitted(judged).weights
    assert (weights["bias"], weights["same_answer"]) == pytest.approx((1, -2), abs=0.25)


@given(st.lists(st.tuples(st.floats(-6, 6), st.booleans()), max_size=300))
def test_refitting_always_gives_a_chance(verdicts):
    judged = [({"bias": 1.0, "pair_in_clip": x}, kept) for x, kept in verdicts]
    ranker = Ranker({}).refitted(judged)
    assert 0 < ranker.agreement({"bias": 1.0, "pair_in_clip": 0.5}) < 1


def test_auroc_counts_ties_as_half():
    assert auroc([(0.9, True), (0.5, True), (0.5, False), (0.1, False)]) == 0.875
    assert auroc([(0.9, True)]) is None


def measured(human, accepted=-1.0, variety=10.0, reversed_ranking=False):
    judged = [({}, n / 100, (n >= 50) != reversed_ranking) for n in range(100)]
    return Measurement(dict(zip("abcdef", human, strict=False)), {"a": accepted}, judged, variety)


@pytest.mark.parametrize(
    ("new", "reason"),
    [
        (measured([-2, -2.2, -1.9, -2.1]), "holds up"),
        (measured([-1, -3.5, -3.2, -2.9]), "not clearly better"),
        (measured([-3, -3, -3, -3]), "not clearly better"),
        (measured([-2, -2, -2, -2], accepted=-2), "accepted pairs became less likely"),
        (measured([-2, -2, -2, -2], variety=5), "vary less"),
        (measured([-2, -2, -2, -2], reversed_ranking=True), "ranking is worse"),
    ],
)
def test_the_gate(new, reason):
    decision = decide(measured([-3, -3, -3, -3]), new, [True] * 5)
    assert reason in decision.reason and decision.passed == (reason == "holds up")


@pytest.mark.parametrize(("won", "lost"), [(0, 0), (4, 0), (8, 4), (600, 400), (0, 9)])
def test_answers_that_do_not_clearly_fit_their_videos_cannot_promote(won, lost):
    decision = decide(measured([-3] * 4), measured([-2] * 4), [True] * won + [False] * lost)
    assert not decision.passed and "do not clearly fit" in decision.reason


def test_two_videos_cannot_promote():
    assert not decide(measured([-3, -3]), measured([-1, -1]), [True] * 9).passed


@pytest.mark.parametrize("videos", [3, 10])
def test_luck_passes_the_gate_about_one_time_in_twenty(videos):
    noise = np.random.default_rng(0).normal(size=(400, videos))
    assert np.mean([lower_bound(list(gains)) > 0 for gains in noise]) < 0.075
