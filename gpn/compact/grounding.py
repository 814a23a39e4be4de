"""How much a clip looks like each word, by the ranking model.

A few hundred clips cannot teach what thousands of words look like. This brings that knowledge in.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize


class Grounding(nn.Module):
    vectors: Tensor

    def __init__(self, *, entries: int, features: int) -> None:
        super().__init__()
        self.register_buffer("vectors", torch.zeros(entries, features))

    def fill(self, texts: Tensor, frames: Tensor) -> None:
        """Take embeddings [entries, D], scaled to give evidence of spread 1 on these frames."""
        self.vectors = normalize(texts - texts.mean(0)).to(frames.device)
        self.vectors /= self(frames[:1000]).std().nan_to_num().clamp(min=1e-3)

    def forward(self, frames: Tensor) -> Tensor:
        """From centred frames [C, F, D] to evidence [C, entries]."""
        return frames.mean(1) @ self.vectors.T
