"""Clips and pairs as tensors.

Shapes in this package: C clips, F frames, P pairs, T words of a question, V known words,
A answers, W the network's width.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from gpn.compact.features import Features
from gpn.compact.vocabulary import PAD, Vocabulary
from gpn.records import Clip, Label

_SPOKEN_WORDS = 16  # for each frame


@dataclass(frozen=True)
class Videos:
    frames: Tensor  # [C, F, features]
    objects: Tensor | None = None  # [C, F, labels]
    spoken: Tensor | None = None  # [C, F, words]

    def __getitem__(self, index: Tensor) -> "Videos":
        parts = (None if part is None else part[index] for part in (self.objects, self.spoken))
        return Videos(self.frames[index], *parts)


@dataclass(frozen=True)
class Pairs:
    clip: Tensor  # [P], a row of the videos
    type: Tensor  # [P]
    question: Tensor  # [P, T], ending in END and padded
    answer: Tensor  # [P]
    weight: Tensor  # [P], 0 for a wrong answer
    confirmed: Tensor  # [P]
    wrong: Tensor  # [P]

    def __getitem__(self, index: Tensor) -> "Pairs":
        parts = {name: part[index] for name, part in vars(self).items()}
        longest = int((parts["question"] != PAD).sum(1).max())
        return Pairs(**parts | {"question": parts["question"][:, :longest]})


def video_tensors(
    clips: Sequence[Clip], features: Features, vocabulary: Vocabulary, device: torch.device
) -> Videos:
    frames = torch.stack([features.frames(clip) for clip in clips]).to(device)
    objects = None
    if features.objects:
        objects = torch.stack([features.objects(clip) for clip in clips]).to(device)
    count = frames.shape[1]
    if not any(clip.subtitles() for clip in clips):
        return Videos(frames, objects)
    spoken = [
        vocabulary.spoken_ids(_said(clip, index / count, (index + 1) / count))[:_SPOKEN_WORDS]
        for clip in clips
        for index in range(count)
    ]
    return Videos(frames, objects, _padded(spoken).view(len(clips), count, -1).to(device))


def pair_tensors(
    labels_by_clip: Sequence[Sequence[Label]],
    vocabulary: Vocabulary,
    device: torch.device,
    pseudo_label_weight: float = 1,
) -> Pairs:
    labels = [label for group in labels_by_clip for label in group]
    weights = {"human": 1.0, "accepted": 1.0, "pseudo": pseudo_label_weight, "wrong": 0.0}
    columns: dict[str, Sequence[float]] = {
        "clip": [row for row, group in enumerate(labels_by_clip) for _ in group],
        "type": [vocabulary.type_id(label.pair.type) for label in labels],
        "answer": [vocabulary.answer_id(label.pair.answer) for label in labels],
        "weight": [float(weights[label.source]) for label in labels],
        "confirmed": [label.confirmed for label in labels],
        "wrong": [label.source == "wrong" for label in labels],
    }
    questions = _padded([vocabulary.question_ids(label.pair.question) for label in labels])
    return Pairs(
        question=questions.to(device),
        **{name: torch.tensor(values, device=device) for name, values in columns.items()},
    )


def _said(clip: Clip, first: float, last: float) -> str:
    start, end = clip.at(first), clip.at(last)
    return " ".join(cue.text for cue in clip.subtitles() if cue.start < end and cue.end > start)


def _padded(rows: Sequence[list[int]]) -> Tensor:
    width = max(1, *map(len, rows))
    return torch.tensor([row + [PAD] * (width - len(row)) for row in rows])
