import json

import pytest
from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.meteor.meteor import Meteor
from pycocoevalcap.rouge.rouge import Rouge

from gpn.evaluation.metrics import answer_accuracy, has_java, question_scores, variety
from gpn.question_types import TYPES
from gpn.text import plain_answer

WRITTEN = ["What is the man cooking?", "Who, exactly, sings?"]
REFERENCES = [["What is the man frying?", "What's in the pan?"], ["Who sings the song?"]]
GUESSES = {0: ["what is the man cooking"], 1: ["who exactly sings"]}
TRUTHS = {0: ["what is the man frying", "what s in the pan"], 1: ["who sings the song"]}
needs_java = pytest.mark.skipif(not has_java(), reason="METEOR needs Java")


def test_scores_are_pycocoevalcaps_own_and_only_meteor_needs_java(monkeypatch):
    monkeypatch.setenv("PATH", "")
    bleu = Bleu(4).compute_score(TRUTHS, GUESSES, verbose=0)[0]
    assert question_scores(WRITTEN, REFERENCES) == {
        **dict(zip(["bleu_1", "bleu_2", "bleu_3", "bleu_4"], bleu, strict=True)),
        "rouge_l": Rouge().compute_score(TRUTHS, GUESSES)[0],
        "cider": Cider().compute_score(TRUTHS, GUESSES)[0],
        "meteor": None,
    }


@needs_java
def test_meteor_is_pycocoevalcaps_own():
    assert (
        question_scores(WRITTEN, REFERENCES)["meteor"] == Meteor().compute_score(TRUTHS, GUESSES)[0]
    )


@needs_java
def test_meteor_survives_empty_texts_and_its_own_separator():
    scores = question_scores(["", "who sings", "a"], [["why"], ["who ||| sings\nnow"], ["?"]])
    assert 0 < scores["meteor"] < 1


def test_cider_of_one_item_is_undefined(monkeypatch):
    monkeypatch.setenv("PATH", "")
    scores = question_scores(["who sings"], [["who sings"]])
    assert scores["cider"] is None and scores["rouge_l"] == 1


def test_accuracy_ignores_spelling_but_not_meaning():
    said = [("number", "Two.", "2"), ("object", "The dog", "dog"), ("object", "dogs", "dog")]
    judged = [(kind, plain_answer(given), true) for kind, given, true in said]
    assert answer_accuracy(judged) == {
        "answer_accuracy": 2 / 3,
        "answer_accuracy_by_type": {"number": 1, "object": 0.5},
    }


def test_variety_is_the_share_of_different_questions():
    assert variety(["Who sings?", "who sings", "Why?", "How?"])["distinct_questions"] == 0.75


def test_accuracy_gives_the_official_activitynet_qa_figures(shared_data):
    folder = shared_data / "formats" / "activitynet-qa"
    predictions = json.loads((folder / "pred_val_example.json").read_bytes())
    given = {each["question_id"]: each["answer"] for each in predictions}
    figures = answer_accuracy(
        (TYPES[each["type"]], given[each["question_id"]], each["answer"])
        for each in json.loads((folder / "val_a.json").read_bytes())
    )
    official = [0.1878, 0.2233, 0.0350, 0.7634, 0.3367, 0.2216, 0.2875, 0.6403, 0.3580]
    assert round(figures["answer_accuracy"], 4) == 0.3984
    assert [round(figures["answer_accuracy_by_type"][name], 4) for name in TYPES] == official
