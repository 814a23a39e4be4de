"""Dialogs as tensors. B: batch, R: rounds, T: tokens, G: regions, D: features."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import pad
from torch.nn.utils.rnn import pad_sequence

from gpn.compact.vocabulary import PAD, Vocabulary
from gpn.dialog.compact.sequences import Masked
from gpn.options import TrainingOptions
from gpn.records import ROUNDS, Clip, Dialog

Talk = tuple[Clip, Dialog]


@dataclass(frozen=True)
class Senses:
    name: str  # stored in each version
    frames: Callable[[Clip], Tensor]  # [4, G, D], from the first frame to the last
    sound: Callable[[Clip], Tensor]  # [steps, D]; no steps if the clip is silent


@dataclass(frozen=True)
class Batch:
    frames: Tensor  # [B, 4, G, D]
    sound: Masked
    caption: Tensor  # [B, T]
    questions: Tensor  # [B, R, T]
    answers: Tensor
    rejected: Tensor  # [B, N, T]
    description: Tensor  # [B, T]
    weights: Tensor  # [B, R + 1], the description's last
    lengths: Tensor  # [B], in rounds


def batch_of(
    talks: Sequence[Talk],
    senses: Senses,
    vocabulary: Vocabulary,
    device: torch.device,
    options: TrainingOptions,
) -> Batch:
    dialogs = [dialog for _, dialog in talks]

    def table(texts: Sequence[Sequence[str]], rows: int) -> Tensor:
        numbered = [[vocabulary.question_ids(text) for text in own[:rows]] for own in texts]
        width = max((len(ids) for own in numbered for ids in own), default=1)
        filled = [
            [ids + [PAD] * (width - len(ids)) for ids in own + [[]] * (rows - len(own))]
            for own in numbered
        ]
        return torch.tensor(filled, dtype=torch.long, device=device).view(len(texts), rows, width)

    def weights(dialog: Dialog) -> list[float]:
        turns = [*[*dialog.rounds, *[None] * ROUNDS][:ROUNDS], dialog.description]
        return [float(options.weight_of(turn.source if turn else None)) for turn in turns]

    # Silence is one step of zeros.
    sounds = [pad(own := senses.sound(clip), (0, 0, 0, not len(own))).float() for clip, _ in talks]
    heard = pad_sequence([torch.ones(len(own), dtype=torch.bool) for own in sounds], True)
    return Batch(
        frames=torch.stack([senses.frames(clip).float() for clip, _ in talks]).to(device),
        sound=Masked(pad_sequence(sounds, True).to(device), heard.to(device)),
        caption=table([[each.caption] for each in dialogs], 1)[:, 0],
        questions=table([[turn.question for turn in each.rounds] for each in dialogs], ROUNDS),
        answers=table([[turn.answer for turn in each.rounds] for each in dialogs], ROUNDS),
        rejected=table([d.rejected for d in dialogs], max(len(d.rejected) for d in dialogs)),
        description=table([[d.description.answer] if d.description else [] for d in dialogs], 1)[
            :, 0
        ],
        weights=torch.tensor([weights(each) for each in dialogs], device=device),
        lengths=torch.tensor([min(len(each.rounds), ROUNDS) for each in dialogs], device=device),
    )
