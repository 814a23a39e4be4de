"""A compact version in use."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from gpn.compact.features import Features
from gpn.compact.generator import Evidence
from gpn.compact.losses import answer_losses
from gpn.compact.model import CompactModel
from gpn.compact.phrases import unfamiliarity, windows
from gpn.compact.tensors import Pairs, Videos, pair_tensors, video_tensors
from gpn.compact.vocabulary import NO_ANSWER, PAD, UNKNOWN
from gpn.compact.writing import Writer
from gpn.device import Device
from gpn.records import Clip, Label, Pair, Sheet

# What a word or answer outside the vocabulary costs. Were it free, knowing less would score better.
_UNKNOWN_NATS = math.log(50_000)


class CompactNetwork:
    def __init__(self, model: CompactModel, features: Features, device: Device) -> None:
        self.model = model.to(device.torch_device)
        self._features = features
        self._device = device
        self._writer = Writer(self.model)

    def propose(self, clips: Sequence[Clip]) -> dict[Clip, list[Pair]]:
        with self._watching(clips) as (videos, evidence):
            return dict(zip(clips, self._writer.write(videos, evidence), strict=True))

    def pretest(self, asked: Mapping[Clip, Sequence[Pair]]) -> dict[Clip, list[Sheet]]:
        if not any(asked.values()):
            return {clip: [] for clip in asked}
        pairs = self._tensors(list(asked.values()))
        with self._watching(list(asked)) as (videos, evidence):
            logits = self.model.answer(videos, pairs, evidence)
            question = self.model.answerer.read(pairs.question)
            guesses = self.model.answerer(question, torch.zeros_like(question), None)
            columns = (
                logits.argmax(1),
                -_answer_nats(logits, pairs),
                (-_answer_nats(guesses, pairs)).exp(),
                *self._in_clip(pairs, evidence),
                self._familiarity(pairs),
            )
        rows = zip(*(column.tolist() for column in columns), strict=True)
        every = (pair for group in asked.values() for pair in group)
        sheets = (self._sheet(pair, *row) for pair, row in zip(every, rows, strict=True))
        return {clip: [next(sheets) for _ in group] for clip, group in asked.items()}

    def _sheet(
        self, pair: Pair, answer: int, log_prob: float, guessed: float, *fit: float
    ) -> Sheet:
        premise, answer_in_clip, familiarity = fit
        pictured = pair.type not in ("yes_no", "number")  # "yes" and "2" look like nothing
        checks = {
            "pair_in_clip": premise,
            "answer_in_clip": min(answer_in_clip, 2.0) * pictured,
            "question_likelihood": familiarity,
        }
        return Sheet(self.model.vocabulary.answers[answer], log_prob, guessed, checks)

    def log_likelihoods(self, clip: Clip, pairs: Sequence[Pair]) -> list[float]:
        if not pairs:
            return []
        tensors = self._tensors([pairs])
        with self._watching([clip]) as (videos, evidence):
            outputs = self.model.generator(videos, tensors, evidence)
        is_word = tensors.question != PAD
        words = tensors.question[is_word]
        nats = torch.zeros_like(is_word, dtype=torch.float)
        nats[is_word] = torch.where(
            words == UNKNOWN,
            _UNKNOWN_NATS,
            cross_entropy(outputs.word_logits.float(), words, reduction="none"),
        )
        total = nats.sum(1) + _answer_nats(outputs.proposal_logits, tensors)
        return (-total / (is_word.sum(1) + 1)).tolist()

    @contextmanager
    def _watching(self, clips: Sequence[Clip]) -> Iterator[tuple[Videos, Evidence | None]]:
        # Read first: features that are not cached must not be made under this autocast.
        videos = video_tensors(
            clips, self._features, self.model.vocabulary, self._device.torch_device
        )
        self.model.eval()
        with torch.no_grad(), self._device.autocast():
            yield self.model.look(videos)

    def _tensors(self, groups: Sequence[Sequence[Pair]]) -> Pairs:
        labels = [[Label(pair, "human") for pair in group] for group in groups]
        return pair_tensors(labels, self.model.vocabulary, self._device.torch_device)

    def _in_clip(self, pairs: Pairs, evidence: Evidence | None) -> tuple[Tensor, Tensor]:
        """Return the evidence for each question's premise, and for its answer."""
        if evidence is None:
            return torch.zeros_like(pairs.weight), torch.zeros_like(pairs.weight)
        words = evidence.words[pairs.clip[:, None], pairs.question].float()
        content = self._writer.is_content[pairs.question]
        # Each word that the clip lacks counts against a question; more that it has add little.
        premise = ((words.clamp(max=1.5) - 1) * content).sum(1) / 3
        answer = evidence.answers[pairs.clip, pairs.answer].float() * (pairs.answer != NO_ANSWER)
        return premise, (answer - 1) / 2  # halved, as the answerer has weighed it already

    def _familiarity(self, pairs: Pairs) -> Tensor:
        strange = unfamiliarity(self.model.phrases, windows(pairs.question, pairs.type))
        return (-6 * (strange * (pairs.question != PAD)).sum(1)).clamp(min=-10)


def _answer_nats(logits: Tensor, pairs: Pairs) -> Tensor:
    return torch.where(pairs.answer == NO_ANSWER, _UNKNOWN_NATS, answer_losses(logits, pairs))
