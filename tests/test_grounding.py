"""From captions to questions, and from pairs to claims."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gpn.pretrained.answer_style import AnswerStyle
from gpn.pretrained.claims import claims_of
from gpn.pretrained.decoys import Decoys
from gpn.pretrained.scene_questions import question_across, questions_about
from gpn.pretrained.scenes import read_scenes
from gpn.records import Pair

COOK = (
    "A young man in a red apron is chopping an onion on a wooden cutting board, with a bowl nearby."
)


def asked(caption, decoys=None):
    return {
        question.text: question.stated
        for scene in read_scenes(caption)
        for question in questions_about(scene, decoys or Decoys(), random.Random(0))
    }


@pytest.mark.parametrize(
    ("caption", "looks", "deeds"),
    [
        (COOK, "the man in the red apron", ["chopping an onion"]),
        ("A close-up shot of a hand holding a pen.", "the person", ["holding a pen"]),
        (
            "A game screen shows a gray shark swimming in a bay.",
            "the gray shark",
            ["swimming in a bay"],
        ),
        ("A man and a woman are cooking in a kitchen.", "the people", ["cooking in a kitchen"]),
        (
            "A girl sits on a bench, reading a map.",
            "the girl",
            ["sitting on a bench", "reading a map"],
        ),
        # The shirt and the standing are someone else's.
        ("A woman is waving to a boy in a blue shirt.", "the woman", ["waving to a boy"]),
        (
            "A boxing match is taking place with a referee standing nearby.",
            "the boxing match",
            [""],
        ),
    ],
)
def test_a_caption_is_read_as_who_does_what(caption, looks, deeds):
    scenes = read_scenes(caption)
    assert (scenes[0].by_looks, [scene.deed for scene in scenes]) == (looks, deeds)


def test_questions_point_at_their_subject_by_another_fact():
    stated = asked(COOK)
    assert stated["What is the man in the red apron chopping the onion on?"].endswith("board")
    assert stated["What color is the apron worn by the man chopping an onion?"] == ""
    assert stated["What is the man chopping an onion with?"] == ""  # left to the model


def test_no_question_rests_on_a_name():
    questions = asked("A man in a blue suit is talking to Ada Lovelace in Paris.")
    assert questions and not any(
        name in str(questions).lower() for name in ("ada", "paris", "a_name")
    )


def test_decoys_are_facts_of_other_clips():
    decoys = Decoys()
    decoys.deeds.clear()
    decoys.remember(read_scenes("A woman is flying a kite, holding a flag."))
    assert asked(COOK, decoys)["Is the man in the red apron flying a kite?"] == "no"


def test_moments_are_asked_about_only_if_they_differ():
    (cook,), (eater,) = read_scenes(COOK), read_scenes("A man is eating a salad.")
    question = question_across(eater, cook, earlier=False, at_an_end=False)
    assert question.text == "What is the man doing after chopping an onion?"
    assert question.stated == "eating a salad"
    assert question_across(cook, cook, earlier=False, at_an_end=True) is None
    (bowl,) = read_scenes("A glass bowl on a table.")
    assert (
        question_across(cook, bowl, earlier=True, at_an_end=True).stated == "a man in a red apron"
    )


@pytest.mark.parametrize(
    ("question", "answer", "premises", "claim"),
    [
        (
            "What is the man in the red shirt holding?",
            "a cup",
            {"is there a man?", "is the man wearing a red shirt?"},
            "is the man holding a cup?",
        ),
        ("What colour are the cars?", "Blue.", {"are there cars?"}, "are the cars blue?"),
        ("Where is the dog?", "beach", {"is there a dog?"}, "is the dog in beach?"),
        (
            "What is under the table?",
            "a cat",
            {"is there a table?"},
            "is there a cat under the table?",
        ),
        (
            "how many boys are running",
            "2",
            {"are there boys?", "are the boys running?"},
            "are there 2 boys?",
        ),
        # What a yes-or-no question asks is not taken for granted.
        ("Is the girl riding a horse?", "no", {"is there a girl?"}, "is the girl riding a horse?"),
    ],
)
def test_premises_are_checked_apart_from_the_answer(question, answer, premises, claim):
    claims = claims_of(Pair(question, answer, "other"))
    assert premises <= set(claims.premises) and claims.answer == claim
    assert claims.sign == (-1 if answer == "no" else 1)
    assert not any(word in str(claims.premises) for word in ("cup", "blue", "horse", "cat?"))


WORDS = st.sampled_from(
    [
        *COOK.split(),
        *["What", "Is", "two", "of", "and", "'s", "after", "@", "\\1", "doing", "é", ""],
    ]
)
SENTENCES = st.lists(WORDS, max_size=12).map(" ".join) | st.text(max_size=30)


@given(SENTENCES, SENTENCES)
def test_any_text_can_be_read(first, second):
    assert all(question.endswith("?") for question in asked(first))
    assert claims_of(Pair(first, second, "other")).answer.endswith("?")


@pytest.mark.parametrize(
    ("learned_from", "reply", "answer"),
    [
        ([], " She is dancing.", "dancing"),
        ([], " Two.", "2"),
        ([], " TV.", "TV"),
        (["Red.", "She is running.", "3"], " She is dancing.", "She is dancing."),
        (["red", "three"], " Two.", "two"),
    ],
)
def test_replies_become_answers_in_the_projects_style(learned_from, reply, answer):
    assert AnswerStyle.of(learned_from).answer(reply) == answer
