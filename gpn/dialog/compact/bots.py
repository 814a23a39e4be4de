"""What each agent makes of its inputs. B: batch, F: frames, G: regions of a frame, D: features."""

import torch
from torch import Tensor, nn

from gpn.compact.vocabulary import END, PAD
from gpn.dialog.compact.attention import FactorAttention, Fixed, intra_modal
from gpn.dialog.compact.decoder import Decoder, Start
from gpn.dialog.compact.design import Design
from gpn.dialog.compact.sequences import Masked, levelled


class _Bot(nn.Module):
    def __init__(self, design: Design, *, features: int, inputs: int) -> None:
        super().__init__()
        self.design = design
        self.eyes = nn.Sequential(nn.Dropout(design.dropout), nn.Linear(features, design.width))
        self.attention = FactorAttention(
            inputs=inputs, width=design.width, history_width=design.history_width
        )
        self.senses = nn.LSTM(design.width, design.width, batch_first=True)

    def _frames(self, frames: Tensor) -> list[Masked]:
        present = torch.ones_like(frames[:, 0, :, 0], dtype=torch.bool)
        return [Masked(frame, present) for frame in self.eyes(frames).unbind(1)]

    def _attend(self, fixed: Fixed, history: Masked, query: Tensor) -> tuple[Tensor, Tensor]:
        inputs, recalled = self.attention(fixed, history)
        if self.design.attention == "intra-modal":
            return inputs, intra_modal(history, query)
        return inputs, history.mean() if self.design.attention == "none" else recalled

    def _start(self, sensed: Tensor, offered: Tensor, *context: Tensor) -> Start:
        _, (hidden, cell) = self.senses(levelled(sensed))
        kept, told = float(self.design.initial_states), torch.cat([*map(levelled, context)], -1)
        return Start(kept * hidden[0], kept * levelled(cell[0]), told, offered)


class Questioner(_Bot):
    def __init__(self, design: Design, *, words: int, features: int) -> None:
        super().__init__(design, features=features, inputs=2)
        self.asking = Decoder(design, words=words, context=design.history_width)
        self.describing = Decoder(design, words=words, context=design.history_width)

    def see(self, ends: Tensor) -> Fixed:
        """Take the first and last frames, [B, 2, G, D]."""
        return self.attention.fix(self._frames(ends))

    def attend(self, fixed: Fixed, history: Masked) -> tuple[Tensor, Tensor]:
        return self._attend(fixed, history, history.last())

    def start(self, inputs: Tensor, recalled: Tensor, offered: Tensor) -> Start:
        return self._start(inputs, offered, recalled)


class Answerer(_Bot):
    """Its inputs are, in order, the sound, four frames and the caption."""

    def __init__(self, design: Design, *, words: int, features: int, sound_features: int) -> None:
        super().__init__(design, features=features, inputs=6)
        self.ears = nn.Linear(sound_features, design.width)
        self.embedding = nn.Embedding(words, design.word_width)
        self.reader = nn.LSTM(design.word_width, design.width, batch_first=True)
        context = design.width + 2 * design.history_width
        self.answering = Decoder(design, words=words, context=context)

    def see(self, frames: Tensor, sound: Masked, caption: Tensor) -> Fixed:
        """An input that is switched off is treated as one that the clip lacks."""
        if not self.design.audio:
            sound = Masked(torch.zeros_like(sound.values[:, :1]), sound.present[:, :1])
        if not self.design.caption:
            caption = torch.full_like(caption[:, :1], END)
        heard = Masked(self.ears(sound.values), sound.present)
        read = Masked(self.reader(self.embedding(caption))[0], caption != PAD)
        return self.attention.fix([heard, *self._frames(frames), read], prior=caption == END)

    def attend(self, fixed: Fixed, history: Masked, question: Tensor) -> tuple[Tensor, Tensor]:
        if not self.design.answerer_history:
            history = Masked(history.values[:, :1], history.present[:, :1])
        return self._attend(fixed, history, question)

    def start(self, inputs: Tensor, recalled: Tensor, question: Tensor, offered: Tensor) -> Start:
        return self._start(inputs[:, :-1], offered, inputs[:, -1], recalled, question)
