"""The video encoder: fusion, the question controller, and self-attention over frames."""

import torch
from torch import Tensor, nn
from torch.nn.functional import layer_norm

from gpn.compact.design import Design
from gpn.compact.tensors import Videos
from gpn.compact.vocabulary import PAD


def mlp(inputs: int, width: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, width), nn.ReLU(), nn.Linear(width, outputs))


def near_one(rows: int, width: int) -> nn.Parameter:
    """A factor of a product starts near one, or the product would vanish."""
    return nn.Parameter(1 + 0.5 * torch.randn(rows, width))


def positions(count: int, width: int, device: torch.device) -> Tensor:
    """The Transformer's sinusoids, [count, width]."""
    rates = 10_000 ** (-torch.arange(0, width, 2, device=device) / width)
    angles = torch.arange(count, device=device)[:, None] * rates
    return torch.stack([angles.sin(), angles.cos()], -1).flatten(1)


class VideoEncoder(nn.Module):
    def __init__(
        self, design: Design, *, features: int, labels: int, types: int, spoken_words: int
    ) -> None:
        super().__init__()
        self.design = design
        self.frame_projection = nn.Linear(features, design.width)
        nn.init.ones_(self.frame_projection.bias)  # the features are centred; see `near_one`
        self.object_embeddings = near_one(labels, design.width)
        self.controller = near_one(types, design.width)
        self.speech = nn.EmbeddingBag(spoken_words, design.width, padding_idx=PAD)
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(
                design.width, design.heads, design.feed_forward, design.dropout, batch_first=True
            )
            for _ in range(design.layers)
        )
        self.summary = mlp(design.width, design.width, design.width)

    def shared_weights(self) -> list[nn.Parameter]:
        """At the full rate, these learn one v for every clip: the commonest question's."""
        projection = self.frame_projection.get_parameter("weight")
        return [*self.layers.parameters(), *self.summary.parameters(), projection]

    def fuse(self, videos: Videos, clip: Tensor, question_type: Tensor) -> Tensor:
        """x = (W F) * O * E[t], as [len(clip), F, W]. Each clip is projected once."""
        if self.design.frames:
            seen = self.frame_projection(videos.frames)
        else:
            seen = self.controller.new_ones(*videos.frames.shape[:2], self.design.width)
        if self.design.objects and videos.objects is not None:
            counts = videos.objects.float()
            found = counts.sum(-1, keepdim=True)
            mean = counts @ self.object_embeddings / found.clamp(min=1)
            seen = seen * torch.where(found > 0, mean, 1.0)
        return seen[clip] * self._control(question_type)

    def forward(self, videos: Videos, clip: Tensor, question_type: Tensor) -> Tensor:
        """Return the video vector v for each clip and type, [len(clip), W]."""
        sequence = self.fuse(videos, clip, question_type)
        count = sequence.shape[1]
        places = positions(count, self.design.width, sequence.device)
        sequence, absent = sequence + places, None
        if videos.spoken is not None:
            said = self.speech(videos.spoken.flatten(0, 1)).view(len(videos.spoken), count, -1)
            sequence = torch.cat([sequence, said[clip] * self._control(question_type) + places], 1)
            silent = (videos.spoken[clip] == PAD).all(-1)
            absent = torch.cat([torch.zeros_like(silent), silent], 1)
        for layer in self.layers:
            sequence = layer(sequence, src_key_padding_mask=absent)
        # Unbounded, v grows until the decoder's gates saturate and it stops mattering.
        return layer_norm(self.summary(sequence[:, :count].mean(1)), (self.design.width,))

    def _control(self, question_type: Tensor) -> Tensor | float:
        return self.controller[question_type][:, None] if self.design.controller else 1.0
