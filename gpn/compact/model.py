"""Everything that one compact version holds, and its files."""

from dataclasses import dataclass, replace
from pathlib import Path

import torch
from torch import Tensor, nn

from gpn.compact.answerer import Answerer
from gpn.compact.design import Design
from gpn.compact.generator import Evidence, Generator
from gpn.compact.grounding import Grounding
from gpn.compact.losses import answerer_loss, generator_losses
from gpn.compact.saving import reading, save_model
from gpn.compact.tensors import Pairs, Videos
from gpn.compact.vocabulary import Vocabulary
from gpn.options import TrainingOptions

_BLIND_SHARE = 0.15  # of the answerer's training, so that it can say how guessable a pair is


@dataclass(frozen=True)
class Description:
    features: str
    feature_width: int
    object_labels: int
    design: Design
    vocabulary: Vocabulary
    type_counts: tuple[int, ...]  # in the training pairs


class CompactModel(nn.Module):
    centre: Tensor
    spread: Tensor
    phrases: Tensor

    def __init__(self, description: Description) -> None:
        super().__init__()
        self.description = description
        self.design, self.vocabulary = description.design, description.vocabulary
        features = description.feature_width
        self.register_buffer("centre", torch.zeros(features))
        self.register_buffer("spread", torch.ones(()))
        self.register_buffer("phrases", torch.zeros(0, dtype=torch.long))
        self.generator = Generator(
            self.design, self.vocabulary, features=features, labels=description.object_labels
        )
        self.answerer = Answerer(self.design, self.vocabulary, features=features)
        if self.design.extended:
            self.word_grounding = Grounding(entries=len(self.vocabulary.words), features=features)
            self.answer_grounding = Grounding(
                entries=len(self.vocabulary.answers), features=features
            )

    def look(self, videos: Videos) -> tuple[Videos, Evidence | None]:
        """Standardise the frames, and weigh each word and answer against them."""
        frames = (videos.frames.float() - self.centre) / self.spread
        evidence = None
        if self.design.extended:
            evidence = Evidence(self.word_grounding(frames), self.answer_grounding(frames))
        return replace(videos, frames=frames), evidence

    def answer(
        self, videos: Videos, pairs: Pairs, evidence: Evidence | None, sighted: Tensor | float = 1.0
    ) -> Tensor:
        """Return the answerer's logits. `sighted` is 0 for pairs to answer with no video."""
        asked = self.answerer.read(pairs.question)
        sighted = sighted * self.design.frames
        seen = self.answerer.watch(asked, videos, pairs.clip) * sighted
        hints = None if evidence is None else evidence.answers[pairs.clip] * sighted
        return self.answerer(asked, seen, hints)

    def losses(self, videos: Videos, pairs: Pairs, options: TrainingOptions) -> dict[str, Tensor]:
        videos, evidence = self.look(videos)
        terms = {}
        if self.design.train_generator:
            outputs = self.generator(videos, pairs, evidence)
            terms = generator_losses(outputs, pairs, self.design, options)
        if self.design.train_answerer:
            sighted = torch.rand_like(pairs.weight)[:, None] >= _BLIND_SHARE * self.training
            terms["answerer"] = answerer_loss(self.answer(videos, pairs, evidence, sighted), pairs)
        return terms

    def inherit(self, older: "CompactModel") -> None:
        """Take an older version's weights. Rows for new words and answers keep their fresh ones."""
        self.phrases = older.phrases.to(self.centre.device, copy=True)
        own = self.state_dict()
        for name, learned in older.state_dict().items():
            own[name][tuple(map(slice, learned.shape))] = learned

    def save(self, folder: Path) -> None:
        save_model(folder, self, self.description)

    @classmethod
    def load(cls, folder: Path) -> "CompactModel":
        with reading(folder, Description) as (description, weights):
            model = cls(description)
            model.phrases = weights["phrases"]
            model.load_state_dict(weights)
        return model
