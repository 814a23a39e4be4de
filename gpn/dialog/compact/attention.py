"""Factor graph attention (Schwartz et al., 2019) over fixed inputs and a growing history.

B: batch, N: fixed inputs, L: elements of an input, R: rows of history, W: width.
A mean of cosines is one product with the mean unit vector, so no L by L matrix is formed.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from gpn.dialog.compact.sequences import Masked


class Fixed(NamedTuple):
    """What the fixed inputs contribute, which is the same in every round. All are joined in L."""

    values: Tensor  # [B, L, W]
    members: Tensor  # [B, N, L]: which input each element belongs to
    scores: Tensor  # [B, L]
    to_history: Tensor  # [B, L, W]
    mean_to_history: Tensor  # [B, N, W]


class FactorAttention(nn.Module):
    def __init__(self, *, inputs: int, width: int, history_width: int) -> None:
        super().__init__()
        self.inputs = inputs
        widths = [width] * inputs + [history_width]
        self.unary = nn.ModuleList(
            nn.Sequential(nn.Linear(w, w), nn.ReLU(), nn.Dropout(0.5), nn.Linear(w, 1))
            for w in widths
        )
        # Towards each input, the history last, and once more for the other side of itself.
        self.maps = nn.ModuleList(nn.Linear(w, (inputs + 2) * width) for w in widths)
        self.alpha = nn.Parameter(torch.ones(inputs + 1))
        self.beta = nn.Parameter(torch.ones(inputs + 1, inputs + 1))
        self.gamma = nn.Parameter(torch.ones(()))

    def fix(self, inputs: Sequence[Masked], prior: Tensor | None = None) -> Fixed:
        """`prior` [B, L] is on the last input."""
        towards = [self._towards(index, each) for index, each in enumerate(inputs)]
        means = torch.stack([each.mean() for each in towards], 1)  # [B, N, N + 2, W]
        scores = []
        for index, (each, own) in enumerate(zip(inputs, towards, strict=True)):
            others = means[:, :, index].clone()
            others[:, index] = means[:, index, -1]
            cosines = (own.values[:, :, : self.inputs] * others[:, None]).sum(-1)
            scores.append(self._unary(index, each) + cosines @ self.beta[index, :-1])
        if prior is not None:
            scores[-1] = scores[-1] + self.gamma * prior
        blocks = torch.block_diag(
            *(each.present.new_ones(1, each.present.shape[1]) for each in inputs)
        )
        return Fixed(
            torch.cat([each.values for each in inputs], 1),
            blocks & torch.cat([each.present for each in inputs], 1)[:, None],
            torch.cat(scores, 1),
            torch.cat([each.values[:, :, self.inputs] for each in towards], 1),
            means[:, :, self.inputs],
        )

    def forward(self, fixed: Fixed, history: Masked) -> tuple[Tensor, Tensor]:
        """Return the attended inputs [B, N, W] and the attended history."""
        towards = self._towards(self.inputs, history)
        means = towards.mean()
        cosines = means[:, : self.inputs] @ fixed.to_history.transpose(1, 2)  # [B, N, L]
        scores = fixed.scores[:, None] + self.beta[:-1, -1, None] * cosines
        attended = scores.masked_fill(~fixed.members, -1e4).softmax(-1) @ fixed.values

        others = torch.cat([fixed.mean_to_history, means[:, -1:]], 1)
        cosines = (towards.values[:, :, :-1] * others[:, None]).sum(-1)  # [B, R, N + 1]
        return attended, history.attended(self._unary(-1, history) + cosines @ self.beta[-1])

    def _towards(self, index: int, elements: Masked) -> Masked:
        mapped = self.maps[index](elements.values).unflatten(-1, (self.inputs + 2, -1))
        return Masked(normalize(mapped, dim=-1), elements.present)

    def _unary(self, index: int, elements: Masked) -> Tensor:
        return self.alpha[index] * self.unary[index](elements.values)[..., 0]


def intra_modal(history: Masked, query: Tensor) -> Tensor:
    return history.attended((history.values * query[:, None]).sum(-1) / query.shape[-1] ** 0.5)
