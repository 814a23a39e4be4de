"""The compact network on drawn scenes, with colour histograms for features."""

import copy
from dataclasses import replace
from functools import cache
from statistics import fmean

import numpy as np
import pytest
import torch

from benchmarks.random_models import drawn_example
from gpn.backbone import Recipe
from gpn.compact.backbone import CompactBackbone
from gpn.compact.design import Design
from gpn.compact.features import Features
from gpn.errors import ModelError
from gpn.options import TrainingOptions
from gpn.records import Cue, Example, Label, Pair
from gpn.text import plain_answer
from gpn.training.loop import train
from tests.tiny_models import EXACT_CPU

SEEN = [drawn_example(seed) for seed in range(200)]
UNSEEN = [drawn_example(seed) for seed in range(1000, 1030)]
TRUTH = {example.clip: [label.pair for label in example.labels] for example in UNSEEN}
SMALL = Design(width=128, layers=1, heads=2, feed_forward=64)


@cache
def histograms(clip):
    def of(picture):
        bins = (picture[::3, ::3] // 64 @ [16, 4, 1]).reshape(3, -1)  # top, middle and bottom
        return np.log1p(np.concatenate([np.bincount(band, minlength=64) for band in bins]))

    return torch.tensor(np.array([of(each) for each in clip.read_frames(clip.times(2))])).float()


def word_vectors(texts):
    seeds = [sum(text.encode()) for text in texts]
    return torch.tensor(
        np.array([np.random.default_rng(s).normal(size=192) for s in seeds])
    ).float()


def backbone(extended):
    features = Features("histograms", histograms, texts=word_vectors)
    return CompactBackbone(features, replace(SMALL, extended=extended), EXACT_CPU)


def trained(examples, extended=True, live=None):
    trainee = backbone(extended).trainee(examples, TrainingOptions(), live)
    list(train(trainee, EXACT_CPU))
    return trainee


@pytest.fixture(scope="module")
def default():
    return trained(SEEN)


def firsts(network, question_type):
    drafts = network.propose(list(TRUTH))
    return [next(pair for pair in drafts[clip] if pair.type == question_type) for clip in TRUTH]


def share_true(pairs):
    return fmean(
        pair in [replace(true, answer=plain_answer(true.answer)) for true in TRUTH[clip]]
        for clip, pair in zip(TRUTH, pairs, strict=True)
    )


def test_with_no_answer_to_propose_questions_still_follow_the_clip_and_the_type():
    questions_only = replace(backbone(False), design=replace(SMALL, answer_proposal=False))
    network = questions_only.trainee(SEEN, TrainingOptions(compact_steps=300))
    list(train(network, EXACT_CPU))
    asked = zip(TRUTH.values(), firsts(network, "color"), strict=True)
    assert fmean(pair.question == truth[0].question for truth, pair in asked) > 0.6


@pytest.mark.parametrize("extended", [False, True])
def test_it_learns_to_ask_and_answer_about_unseen_clips(default, extended):
    network = default if extended else trained(SEEN, extended=False)
    # Both the thing in the question and the answer must be right: by chance, 1 in 12 and 1 in 6.
    least = 0.8 if extended else 0.5
    assert share_true(firsts(network, "color")) > least
    assert share_true(firsts(network, "spatial")) > least
    drafts = network.propose(list(TRUTH))[UNSEEN[0].clip]
    assert len(drafts) >= 16 if extended else len(drafts) == 8


def test_the_pretester_tells_true_from_false_and_knows_what_is_guessable(default):
    asked = {
        clip: [
            pairs[0],
            replace(pairs[0], answer="red" if pairs[0].answer != "red" else "purple"),
            pairs[5],
        ]
        for clip, pairs in TRUTH.items()
    }
    true, false, weather = zip(*default.pretest(asked).values(), strict=True)
    assert [sheet.answer for sheet in true] == [sheet.answer for sheet in false]
    assert (
        fmean(t.proposal_log_prob > f.proposal_log_prob for t, f in zip(true, false, strict=True))
        > 0.9
    )
    assert fmean(s.blind_chance for s in true) < 0.5 < fmean(s.blind_chance for s in weather)


def test_the_pretester_uses_nothing_of_the_generator(default):
    scrambled = copy.copy(default)
    scrambled.model = copy.deepcopy(default.model)
    for parameter in scrambled.model.generator.parameters():
        parameter.data.normal_()
    assert scrambled.pretest(TRUTH) == default.pretest(TRUTH)


def test_results_do_not_depend_on_the_batch(default):
    clip = UNSEEN[3].clip
    assert default.propose([clip])[clip] == default.propose(list(TRUTH))[clip]
    (alone,) = default.pretest({clip: TRUTH[clip][:1]})[clip]
    together = default.pretest(TRUTH)[clip][0]
    assert alone.proposal_log_prob == pytest.approx(together.proposal_log_prob, abs=1e-4)


def test_vocabularies_grow_without_losing_what_was_learned(default, tmp_path):
    default.save(tmp_path)
    assert backbone(True).load(tmp_path).propose(list(TRUTH)) == default.propose(list(TRUTH))
    new = Pair("Which season does it resemble?", "midsummer", "season")
    edits = [replace(each, labels=(*each.labels, Label(new, "human"))) for each in SEEN[:40]]

    untrained = backbone(True).trainee(edits, TrainingOptions(), tmp_path)
    old_words = default.model.vocabulary.words
    assert untrained.model.vocabulary.words[: len(old_words)] == old_words
    assert share_true(firsts(untrained, "color")) >= share_true(firsts(default, "color")) - 0.1
    grown = trained(edits, live=tmp_path)
    assert set(firsts(grown, "season")) == {new} and share_true(firsts(grown, "color")) > 0.7


def test_a_version_refuses_other_features(default, tmp_path):
    default.save(tmp_path)
    other = replace(backbone(True), features=Features("other", histograms))
    with pytest.raises(ModelError, match="was trained on histograms"):
        other.load(tmp_path)


def test_it_can_learn_what_only_the_subtitles_say():
    def spoken(example, number):
        food = ("soup", "cake", "rice")[number % 3]
        clip = replace(example.clip, subtitles=lambda: [Cue(0.1, 0.4, f"I made {food} today")])
        return Example(clip, (Label(Pair("What was cooked?", food, "other"), "human"),))

    network = trained([spoken(each, number) for number, each in enumerate(SEEN[:45])])
    unseen = {e.clip: [e.labels[0].pair] for n, each in enumerate(UNSEEN) if (e := spoken(each, n))}
    truth = [pair.answer for (pair,) in unseen.values()]
    proposed = [drafts[0].answer for drafts in network.propose(list(unseen)).values()]
    answered = [sheet.answer for (sheet,) in network.pretest(unseen).values()]
    assert fmean(map(str.__eq__, proposed + answered, truth * 2)) > 0.85
    assert network.propose([SEEN[0].clip])[SEEN[0].clip]  # a clip with none is normal


def test_training_stops_early_and_keeps_the_best_weights():
    class Drifting:
        weight = torch.nn.Parameter(torch.zeros(1))

        def recipe(self):
            return Recipe([[None]] * 2000, 0.01, lambda: abs(self.weight.item() - 2))

        def parameters(self):
            return [self.weight]

        def losses(self, batch):
            return {"only": -self.weight.sum()}

    steps = list(train(learner := Drifting(), EXACT_CPU))
    assert len(steps) == 600 and learner.weight.item() == pytest.approx(2, abs=0.1)
