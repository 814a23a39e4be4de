"""Padded sequences. B: batch, L: length, W: width."""

from typing import NamedTuple

from torch import Tensor
from torch.nn.functional import layer_norm


class Masked(NamedTuple):
    values: Tensor  # [B, L, W]
    present: Tensor  # [B, L]

    def mean(self) -> Tensor:
        shares = self.present / self.present.sum(1, keepdim=True).clamp(min=1)
        return self.mixed(shares)

    def attended(self, scores: Tensor) -> Tensor:
        return self.mixed(scores.masked_fill(~self.present, -1e4).softmax(1))

    def mixed(self, shares: Tensor) -> Tensor:
        return (shares.view(*shares.shape, *[1] * (self.values.dim() - 2)) * self.values).sum(1)

    def last(self) -> Tensor:
        return rows_at(self.values, self.present.sum(1, keepdim=True) - 1)[:, 0]


def rows_at(values: Tensor, positions: Tensor) -> Tensor:
    """From [B, L, W] and [B, N] to [B, N, W]."""
    return values.take_along_dim(positions.clamp(min=0)[..., None], 1)


def gaps_last(present: Tensor) -> Tensor:
    """Return the positions [B, L] that close up what is present."""
    return present.byte().argsort(dim=1, descending=True, stable=True)


def levelled(rows: Tensor) -> Tensor:
    """An LSTM's outputs start out too faint beside word embeddings for a short training to use."""
    return layer_norm(rows, rows.shape[-1:])
