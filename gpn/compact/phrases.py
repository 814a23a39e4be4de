"""The runs of words that training questions held. A small LSTM soon wanders off them."""

import torch
from torch import Tensor

from gpn.compact.vocabulary import PAD

LONGEST = 7
_BASE = 1_000_003  # above any word's number; codes of long runs wrap around, which is harmless


def lead_in(question_type: Tensor) -> Tensor:
    """Return what precedes a question, [P, LONGEST - 1]: each type has its own openings."""
    return (-2 - question_type)[:, None].expand(-1, LONGEST - 1)


def windows(questions: Tensor, question_type: Tensor) -> Tensor:
    """Return each word with those before it, [P, T, LONGEST]."""
    return torch.cat([lead_in(question_type), questions], 1).unfold(1, LONGEST, 1)


def known_phrases(questions: Tensor, question_type: Tensor) -> Tensor:
    """Return the sorted codes of the questions' runs."""
    return _codes(windows(questions, question_type)[questions != PAD]).unique()


def unfamiliarity(phrases: Tensor, word_windows: Tensor) -> Tensor:
    """For windows [..., LONGEST], give the share of runs ending in the last word that are new."""
    codes = _codes(word_windows)
    nearest = phrases[torch.searchsorted(phrases, codes).clamp(max=len(phrases) - 1)]
    return (nearest != codes).float().mean(-1)


def _codes(word_windows: Tensor) -> Tensor:
    """Code the last two words, the last three, and so on."""
    codes = [word_windows[..., -1] + 1]
    for back in range(2, LONGEST + 1):
        codes.append(codes[-1] * _BASE + word_windows[..., -back] + 1)
    return torch.stack(codes[1:], -1)
