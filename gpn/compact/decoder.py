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
        hidden = start.float().expand(2, -1, -1)
        return hidden, torch.zeros_like(hidden)

    def step(self, previous: Tensor, start: Tensor, state: State) -> tuple[Tensor, State]:
        """Read words [P, T]; return the top layer's states [P, T, W], and the last state."""
        inputs = self.embedding(previous)
        if self.design.extended:  # as published, the video fades after a few words
            inputs = inputs + start[:, None]
        return self.lstm(self.dropout(inputs), (state[0].contiguous(), state[1].contiguous()))

    def forward(self, start: Tensor, question: Tensor) -> Tensor:
        """Under teacher forcing, return the state that predicts each word, [words, W]."""
        previous = pad(question[:, :-1], (1, 0), value=PAD)
        is_word = question != PAD
        # Most questions end early, so only the longest quarter is read past that point.
        cut = int(is_word.sum(1).float().quantile(0.75))
        states, (hidden, cell) = self.step(previous[:, :cut], start, self.first_state(start))
        if cut < question.shape[1]:
            long = is_word[:, cut]
            rest, _ = self.step(previous[long, cut:], start[long], (hidden[:, long], cell[:, long]))
            tail = rest.new_zeros(len(question), *rest.shape[1:]).index_put((long,), rest)
            states = torch.cat([states, tail], 1)
        return self.dropout(states[is_word])
