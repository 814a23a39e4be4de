"""An answering network that reads a question's text and the video, and nothing of the generator.

The paper's pretester descends from the proposal, so it can agree without understanding.
"""

import torch
from torch import Tensor, nn

from gpn.compact.design import Design
from gpn.compact.tensors import Videos
from gpn.compact.vocabulary import PAD, Vocabulary

_DROPOUT = 0.3  # with few clips, it would otherwise learn to recognise each one


class Answerer(nn.Module):
    def __init__(self, design: Design, vocabulary: Vocabulary, *, features: int) -> None:
        super().__init__()
        width = design.width
        self.embedding = nn.Embedding(len(vocabulary.words), width // 2, padding_idx=PAD)
        self.phrases = nn.Linear(3 * (width // 2), width)
        self.frame_projection = nn.Linear(features, width, bias=False)
        self.speech = nn.EmbeddingBag(len(vocabulary.spoken), width, padding_idx=PAD)
        self.query = nn.Linear(width, width)
        self.fusion = nn.Linear(3 * width, 2 * width)
        self.classifier = nn.Linear(2 * width, len(vocabulary.answers))
        self.trust = nn.Linear(width, 1)
        self.dropout = nn.Dropout(_DROPOUT)

    def read(self, question: Tensor) -> Tensor:
        """From words [P, T] to [P, W]: the strongest response to any three in a row."""
        words = nn.functional.pad(self.embedding(question), (0, 0, 1, 1))
        phrases = self.phrases(words.unfold(1, 3, 1).flatten(2)).relu()
        return (phrases * (question != PAD)[..., None]).amax(1)

    def watch(self, asked: Tensor, videos: Videos, clip: Tensor) -> Tensor:
        """Attend over the frames with each question, [P, W]."""
        frames = self.frame_projection(self.dropout(videos.frames))
        if videos.spoken is not None:
            frames = frames + self.speech(videos.spoken.flatten(0, 1)).view_as(frames)
        frames = frames[clip]
        scores = (frames * self.query(asked)[:, None]).sum(-1) / frames.shape[-1] ** 0.5
        return (scores.softmax(-1)[..., None] * frames).sum(1).tanh()

    def forward(self, asked: Tensor, seen: Tensor, evidence: Tensor | None) -> Tensor:
        """Return logits [P, A]. With `seen` at zero and no evidence, it guesses."""
        joined = self.dropout(torch.cat([asked, seen, asked * seen], -1))
        logits = self.classifier(self.dropout(self.fusion(joined).relu()))
        return logits if evidence is None else logits.addcmul(1 + self.trust(asked), evidence)
