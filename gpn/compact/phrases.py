"""The runs of words that training questions held. A small LSTM soon wanders off them."""

import torch
from torch import Tensor
from torch.nn.functional import pad

from gpn.compact.vocabulary import PAD

LONGEST = 4
_BASE = 1_000_003  # above any word's number; codes of long runs wrap around, which is harmless


def known_phrases(questions: Tensor) -> Tensor:
    """From questions [P, T] to the sorted codes of their runs of up to `LONGEST` words."""
    windows = pad(questions, (LONGEST - 1, 0), value=PAD).unfold(1, LONGEST, 1)
    return _codes(windows[questions != PAD]).unique()


def unfamiliarity(phrases: Tensor, windows: Tensor) -> Tensor:
    """For windows [..., LONGEST], count the runs ending in the last word that were never seen."""
    codes = _codes(windows)
    nearest = phrases[torch.searchsorted(phrases, codes).clamp(max=len(phrases) - 1)]
    return (nearest != codes).sum(-1)


def _codes(windows: Tensor) -> Tensor:
    """Code the last 2, 3 and 4 words, [..., 3]."""
    codes = [windows[..., -1] + 1]
    for back in range(2, LONGEST + 1):
        codes.append(codes[-1] * _BASE + windows[..., -back] + 1)
    return torch.stack(codes[1:], -1)
