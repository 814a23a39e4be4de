"""A compact version in the making."""

import itertools
import random
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import torch
from more_itertools import sliced
from torch import Tensor
from torch.nn import Parameter

from gpn.backbone import Recipe
from gpn.compact.design import Design
from gpn.compact.features import Features
from gpn.compact.model import CompactModel, Description
from gpn.compact.network import CompactNetwork
from gpn.compact.phrases import known_phrases
from gpn.compact.tensors import pair_tensors, video_tensors
from gpn.compact.vocabulary import Vocabulary
from gpn.device import Device
from gpn.errors import ModelError
from gpn.options import TrainingOptions
from gpn.records import Example

# A batch of 64 takes four pairs from each of its clips, whose frames are then read once.
_PAIRS_PER_CLIP = 4
_CLIPS_PER_BATCH = 16
_EPOCHS = 6
_MIN_STEPS = 600
# On few clips the answers overfit at once, and stopping for that leaves "What is a a doing?"
_STEPS_TO_LEARN_GRAMMAR = 500
_LEARNING_RATE = 1.5e-3  # the paper had 200,000 steps to spend
_VALIDATION_SHARE = 12  # one video in so many
_MIN_VIDEOS_TO_VALIDATE = 50
_MAX_VALIDATION_PAIRS = 2048


class CompactTrainee(CompactNetwork):
    """Starts from `older` where there is one, with its vocabularies grown."""

    def __init__(
        self,
        examples: Sequence[Example],
        options: TrainingOptions,
        *,
        design: Design,
        features: Features,
        device: Device,
        older: CompactModel | None = None,
    ) -> None:
        torch.manual_seed(options.seed)
        self._options = options
        self._examples = [example for example in examples if example.labels]
        vocabulary = older.vocabulary if older else Vocabulary()
        vocabulary = vocabulary.grown(self._examples, keep_rare=design.extended)
        if not vocabulary.answers:
            raise ModelError("There are no pairs to learn from.")
        labels = [example.labels for example in self._examples]
        clips = [example.clip for example in self._examples]
        self.videos = video_tensors(clips, features, vocabulary, device.torch_device)
        self.pairs = pair_tensors(
            labels, vocabulary, device.torch_device, options.pseudo_label_weight
        )

        types = Counter(label.pair.type for group in labels for label in group)
        description = Description(
            features=features.name,
            feature_width=self.videos.frames.shape[-1],
            object_labels=0 if self.videos.objects is None else self.videos.objects.shape[-1],
            design=design,
            vocabulary=vocabulary,
            type_counts=tuple(types[name] for name in vocabulary.types),
        )
        super().__init__(CompactModel(description), features, device)
        sample = self.videos.frames[:2000].float()
        if older:
            self.model.inherit(older)
        else:
            self.model.centre = sample.mean((0, 1))
            self.model.spread = (sample - self.model.centre).std().clamp(min=1e-6)
        phrases = known_phrases(self.pairs.question, self.pairs.type)
        self.model.phrases = torch.cat([self.model.phrases, phrases]).unique()
        if design.extended and features.texts:
            frames = (sample - self.model.centre) / self.model.spread
            self.model.word_grounding.fill(features.texts(vocabulary.words), frames)
            self.model.answer_grounding.fill(features.texts(vocabulary.answers), frames)

    def recipe(self) -> Recipe:
        validating = validating_videos(self._examples)
        ends = itertools.accumulate(len(example.labels) for example in self._examples)
        trained: list[range] = []
        checked: list[int] = []
        for example, end in zip(self._examples, ends, strict=True):
            rows = range(end - len(example.labels), end)
            if example.clip.video_key in validating:
                checked += rows
            else:
                trained.append(rows)

        passes = _EPOCHS * sum(map(len, trained)) // (_PAIRS_PER_CLIP * _CLIPS_PER_BATCH)
        steps = min(self._options.compact_steps, max(_MIN_STEPS, passes))
        batches = itertools.islice(_batches(trained, random.Random(self._options.seed)), steps)
        validation = torch.tensor(checked[:_MAX_VALIDATION_PAIRS])
        return Recipe(
            list(batches),
            _LEARNING_RATE,
            validate=(lambda: self._validation_loss(validation)) if checked else None,
            validate_from=_STEPS_TO_LEARN_GRAMMAR * self.model.design.train_generator,
            gentle=self.model.generator.encoder.shared_weights(),
        )

    def parameters(self) -> list[Parameter]:
        return list(self.model.parameters())

    def losses(self, batch: Tensor) -> dict[str, Tensor]:
        """`batch` holds rows of `pairs`."""
        self.model.train(torch.is_grad_enabled())
        pairs = self.pairs[batch]
        clips, row = pairs.clip.unique(return_inverse=True)
        return self.model.losses(self.videos[clips], replace(pairs, clip=row), self._options)

    def save(self, folder: Path) -> None:
        self.model.save(folder)

    @torch.no_grad()
    def _validation_loss(self, rows: Tensor) -> float:
        """Leaves out the paper's pretester, so that every ablation stops by the same rule."""
        with self._device.autocast():
            terms = [(self.losses(part), len(part)) for part in rows.split(256)]
        judged = ("question", "proposal", "answerer")
        return sum(float(each.get(name, 0)) * n for each, n in terms for name in judged) / len(rows)


def validating_videos(examples: Sequence[Example]) -> set[str]:
    videos = {example.clip.video_key for example in examples}
    chosen = {key for key in videos if zlib.crc32(key.encode()) % _VALIDATION_SHARE == 0}
    return chosen if len(videos) >= _MIN_VIDEOS_TO_VALIDATE else set()


def _batches(rows_by_clip: Sequence[range], shuffler: random.Random) -> Iterator[Tensor]:
    while True:
        orders = (shuffler.sample(rows, len(rows)) for rows in rows_by_clip)
        groups = [group for order in orders for group in sliced(order, _PAIRS_PER_CLIP)]
        shuffler.shuffle(groups)
        for some in sliced(groups, _CLIPS_PER_BATCH):
            yield torch.tensor([row for group in some for row in group])
