"""The question decoder: a two-layer LSTM."""

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from gpn.compact.design import Design
from gpn.compact.vocabulary import PAD

State = tuple[Tensor, Tensor]  # hidden and cell, each [2, P, W]


class QuestionDecoder(nn.Module):
    def __init__(self, design: Design, *, words: int) -> None:
        super().__init__()
        self.design = design
        self.embedding = nn.Embedding(words, design.width)
        nn.init.normal_(self.embedding.weight, std=0.3)
        self.lstm = nn.LSTM(design.width, design.width, num_layers=2, batch_first=True)
        self.output = nn.Linear(design.width, words)
        self.dropout = nn.Dropout(2 * design.dropout if design.extended else 0)

    def first_state(self, start: Tensor) -> State:
        """h0 in both layers, and empty cells."""
        hidden = start.float().expand(2, -1, -1).contiguous()
        return hidden, torch.zeros_like(hidden)

    def step(self, previous: Tensor, start: Tensor, state: State) -> tuple[Tensor, State]:
        """Read words [P, T]; return the top layer's states [P, T, W], and the last state."""
        inputs = self.embedding(previous)
        if self.design.extended:  # as published, the video fades after a few words
            inputs = inputs + start[:, None]
        outputs, state = self.lstm(self.dropout(inputs), state)
        return self.dropout(outputs), state

    def forward(self, start: Tensor, question: Tensor) -> Tensor:
        """Return the state that predicts each word of the question, under teacher forcing."""
        previous = pad(question[:, :-1], (1, 0), value=PAD)
        return self.step(previous, start, self.first_state(start))[0]
