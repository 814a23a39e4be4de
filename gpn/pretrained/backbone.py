"""The pretrained backbone behind the common interface."""

import math
import random
from collections.abc import Mapping, Sequence
from pathlib import Path

import torch
from more_itertools import sliced
from torch import Tensor
from torch.nn import Parameter

from gpn.backbone import Recipe
from gpn.feature_cache import cached_json
from gpn.matcher import Matcher
from gpn.options import TrainingOptions
from gpn.pretrained.adapters import Adapters
from gpn.pretrained.answer_style import AnswerStyle
from gpn.pretrained.captions import write_captions
from gpn.pretrained.checker import Checker
from gpn.pretrained.decoding import write_answers
from gpn.pretrained.decoys import Decoys
from gpn.pretrained.generator import draft_pairs
from gpn.pretrained.language_model import LanguageModel
from gpn.pretrained.losses import generator_targets, gpn_losses
from gpn.pretrained.pretester import pretest, weigh_wording
from gpn.pretrained.prompts import Prompts
from gpn.pretrained.verifying import Verifier
from gpn.question_types import DEFAULT_TYPES, QuestionType
from gpn.records import Clip, Example, Pair, Sheet

# Attention in a tree grows with the square of these.
_PAIRS_PER_TREE = 12
_PAIRS_PER_PRETEST = 24
_BYTES_PER_PACK = 1.5e9  # in training, by estimate
_MIN_STEPS = 30  # a handful of clips needs more passes before LoRA moves at all
_MAX_EPOCHS = 8


class PretrainedBackbone:
    """Holds one saved version and one trainee at a time, on the same base weights."""

    def __init__(
        self,
        model: LanguageModel,
        matcher: Matcher,
        checker: Checker,
        types: Sequence[QuestionType] = DEFAULT_TYPES,
    ) -> None:
        self.model, self.matcher, self.checker, self.types = model, matcher, checker, types
        matcher.load()
        self.adapters = Adapters(model.model.get_decoder(), model.identity)
        self.captions = cached_json(model.frames.folder / "captions", self._write_captions)

    def load(self, folder: Path | None) -> "PretrainedNetwork":
        if folder is None:
            return PretrainedNetwork(self, None, AnswerStyle())
        return PretrainedNetwork(self, "saved", self.adapters.load("saved", folder))

    def trainee(
        self, examples: Sequence[Example], options: TrainingOptions, live: Path | None = None
    ) -> "PretrainedTrainee":
        return PretrainedTrainee(self, examples, options)

    def encode(self, clip: Clip) -> None:
        self.model.frames.get(clip)
        self.matcher.frames.get(clip)

    def _write_captions(self, clip: Clip) -> list[list[str]]:
        self.adapters.activate(None)  # a fine-tune on short answers forgets how to describe
        return write_captions(self.model, list(self.model.frames.get(clip)))


class PretrainedNetwork:
    def __init__(self, backbone: PretrainedBackbone, slot: str | None, style: AnswerStyle) -> None:
        self._backbone, self._slot, self._style = backbone, slot, style
        self._decoys = Decoys()
        # Pretesting the latest drafts would put many of the same claims again.
        self._drafted: dict[Clip, Verifier] = {}

    @torch.no_grad()
    def propose(self, clips: Sequence[Clip]) -> dict[Clip, list[Pair]]:
        drafts = {}
        for clip in clips:
            captions = self._backbone.captions(clip)
            self._drafted = {clip: (verifier := self._verifier(clip))}
            drafts[clip] = draft_pairs(
                verifier, captions, self._decoys, fine_tuned=bool(self._slot)
            )
        return drafts

    @torch.no_grad()
    def pretest(self, asked: Mapping[Clip, Sequence[Pair]]) -> dict[Clip, list[Sheet]]:
        sheets: dict[Clip, list[Sheet]] = {clip: [] for clip in asked}
        for clip, pairs in asked.items():
            for part in sliced(pairs, _PAIRS_PER_PRETEST):
                verifier = self._drafted.pop(clip, None) or self._verifier(clip)
                (prompts,) = self._prompts([clip])
                sheets[clip] += pretest(prompts, verifier, self._backbone.matcher, part)
                if self._slot:
                    weigh_wording(prompts, part, sheets[clip][-len(part) :])
        return sheets

    @torch.no_grad()
    def answers(self, clip: Clip, pairs: Sequence[Pair]) -> list[str]:
        """Return just the pretester's answers, at a fraction of the cost of its sheets."""
        (prompts,) = self._prompts([clip])
        return write_answers(prompts, [prompts.ask_pretester(pair) for pair in pairs])

    def _verifier(self, clip: Clip) -> Verifier:
        return Verifier(self._prompts([clip])[0], self._backbone.checker)

    @torch.no_grad()
    def log_likelihoods(self, clip: Clip, pairs: Sequence[Pair]) -> list[float]:
        means = []
        for part in sliced(pairs, _PAIRS_PER_TREE):
            (prompts,) = self._prompts([clip])
            for question, answer in [generator_targets(prompts, pair) for pair in part]:
                log_probs = prompts.tree.next_token_log_probs(question.nodes + answer.nodes)
                tokens = question.tokens + answer.tokens
                means.append(float(log_probs[range(len(tokens)), tokens].mean()))
        return means

    def _prompts(self, clips: Sequence[Clip]) -> list[Prompts]:
        """Start one tree for these clips, under this version's adapter."""
        self._backbone.adapters.activate(self._slot)
        tree = self._backbone.model.tree()
        return [
            Prompts(self._backbone.model, tree, clip, self._backbone.types, self._style)
            for clip in clips
        ]


class PretrainedTrainee(PretrainedNetwork):
    """Starts from the base model every time, so a withdrawn verdict leaves no trace."""

    def __init__(
        self, backbone: PretrainedBackbone, examples: Sequence[Example], options: TrainingOptions
    ) -> None:
        answers = [
            label.pair.answer for each in examples for label in each.labels if label.confirmed
        ]
        super().__init__(backbone, "trainee", AnswerStyle.of(answers))
        self._examples = examples
        self._options = options
        torch.manual_seed(options.seed)
        self._parameters = backbone.adapters.create("trainee")

    def recipe(self) -> Recipe:
        packs = [
            Example(example.clip, example.labels[offset::count])
            for example in self._examples
            if (count := math.ceil(len(example.labels) / _PAIRS_PER_TREE))
            for offset in range(count)
        ]
        # One clip fills a CPU. A GPU takes several, once there are enough to keep the steps many.
        size = self._backbone.model.device.room_for(_BYTES_PER_PACK, min(4, 1 + len(packs) // 100))
        epochs = epochs_for(len(packs), self._options)
        shuffler = random.Random(self._options.seed)
        order = [pack for _ in range(epochs) for pack in shuffler.sample(packs, len(packs))]
        return Recipe(list(sliced(order, size)), self._options.learning_rate)

    def parameters(self) -> list[Parameter]:
        return self._parameters

    def losses(self, batch: Sequence[Example]) -> dict[str, Tensor]:
        prompts = self._prompts([example.clip for example in batch])
        labels = [
            (clip_prompts, label)
            for clip_prompts, example in zip(prompts, batch, strict=True)
            for label in example.labels
        ]
        return gpn_losses(labels, self._options)

    def save(self, folder: Path) -> None:
        self._backbone.adapters.save("trainee", folder, self._style)


def epochs_for(steps_in_one: int, options: TrainingOptions) -> int:
    return max(options.epochs, min(_MAX_EPOCHS, math.ceil(_MIN_STEPS / steps_in_one)))
