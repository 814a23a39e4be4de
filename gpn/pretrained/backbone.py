"""The pretrained backbone behind the common interface."""

import math
import random
from collections.abc import Mapping, Sequence
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import Parameter

from gpn.backbone import Recipe
from gpn.matcher import Matcher
from gpn.options import TrainingOptions
from gpn.pretrained.adapters import Adapters
from gpn.pretrained.generator import draft_pairs
from gpn.pretrained.language_model import LanguageModel
from gpn.pretrained.losses import generator_targets, gpn_losses
from gpn.pretrained.pretester import pretest
from gpn.pretrained.prompts import Prompts
from gpn.records import Clip, Example, Pair, Sheet

# Attention in a tree grows with the square of these.
_PAIRS_PER_TREE = 12
_PAIRS_PER_PRETEST = 24
_MIN_STEPS = 30  # a handful of clips needs more passes before LoRA moves at all
_MAX_EPOCHS = 8


class PretrainedBackbone:
    """Holds one saved version and one trainee at a time, on the same base weights."""

    def __init__(self, model: LanguageModel, matcher: Matcher) -> None:
        self.model = model
        self.matcher = matcher
        matcher.load()
        self.adapters = Adapters(model.model.get_decoder(), model.identity)

    def load(self, folder: Path | None) -> "PretrainedNetwork":
        if folder is None:
            return PretrainedNetwork(self, None)
        self.adapters.load("saved", folder)
        return PretrainedNetwork(self, "saved")

    def trainee(
        self, examples: Sequence[Example], options: TrainingOptions, live: Path | None = None
    ) -> "PretrainedTrainee":
        return PretrainedTrainee(self, examples, options)

    def encode(self, clip: Clip) -> None:
        self.model.frames.get(clip)
        self.matcher.frames.get(clip)


class PretrainedNetwork:
    def __init__(self, backbone: PretrainedBackbone, slot: str | None) -> None:
        self._backbone = backbone
        self._slot = slot

    @torch.no_grad()
    def propose(self, clips: Sequence[Clip]) -> dict[Clip, list[Pair]]:
        tuned = self._slot is not None
        return {clip: draft_pairs(self._prompts([clip])[0], fine_tuned=tuned) for clip in clips}

    @torch.no_grad()
    def pretest(self, asked: Mapping[Clip, Sequence[Pair]]) -> dict[Clip, list[Sheet]]:
        return {
            clip: [
                sheet
                for first in range(0, len(pairs), _PAIRS_PER_PRETEST)
                for sheet in pretest(
                    self._prompts([clip])[0],
                    self._backbone.matcher,
                    pairs[first : first + _PAIRS_PER_PRETEST],
                )
            ]
            for clip, pairs in asked.items()
        }

    @torch.no_grad()
    def log_likelihoods(self, clip: Clip, pairs: Sequence[Pair]) -> list[float]:
        means = []
        for first in range(0, len(pairs), _PAIRS_PER_TREE):
            (prompts,) = self._prompts([clip])
            part = [generator_targets(prompts, p) for p in pairs[first : first + _PAIRS_PER_TREE]]
            for question, answer in part:
                log_probs = prompts.tree.next_token_log_probs(question.nodes + answer.nodes)
                tokens = question.tokens + answer.tokens
                means.append(float(log_probs[range(len(tokens)), tokens].mean()))
        return means

    def _prompts(self, clips: Sequence[Clip]) -> list[Prompts]:
        """Start one tree for these clips, under this version's adapter."""
        self._backbone.adapters.activate(self._slot)
        tree = self._backbone.model.tree()
        return [Prompts(self._backbone.model, tree, clip) for clip in clips]


class PretrainedTrainee(PretrainedNetwork):
    """Starts from the base model every time, so a withdrawn verdict leaves no trace."""

    def __init__(
        self, backbone: PretrainedBackbone, examples: Sequence[Example], options: TrainingOptions
    ) -> None:
        super().__init__(backbone, "trainee")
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
        size = min(4, 1 + len(packs) // 100) if self._backbone.model.device.is_gpu else 1
        epochs = max(self._options.epochs, min(_MAX_EPOCHS, math.ceil(_MIN_STEPS / len(packs))))
        shuffler = random.Random(self._options.seed)
        order = [pack for _ in range(epochs) for pack in shuffler.sample(packs, len(packs))]
        batches = [order[first : first + size] for first in range(0, len(order), size)]
        return Recipe(batches, self._options.learning_rate)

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
        self._backbone.adapters.save("trainee", folder)
