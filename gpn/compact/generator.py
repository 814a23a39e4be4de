"""The Generator-Pretester Network of Su et al. (2021), arXiv 2101.01447."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from gpn.compact.decoder import QuestionDecoder
from gpn.compact.design import Design
from gpn.compact.encoder import VideoEncoder, mlp, near_one
from gpn.compact.tensors import Pairs, Videos
from gpn.compact.vocabulary import NO_ANSWER, PAD, Vocabulary


@dataclass(frozen=True)
class Evidence:
    """See `Grounding`."""

    words: Tensor  # [C, V]
    answers: Tensor  # [C, A]


@dataclass(frozen=True)
class Outputs:
    word_logits: Tensor  # [words that are not padding, V]
    proposal_logits: Tensor  # [P, A]
    sheet_logits: Tensor  # [P, A]


class Generator(nn.Module):
    def __init__(
        self, design: Design, vocabulary: Vocabulary, *, features: int, labels: int
    ) -> None:
        super().__init__()
        self.design = design
        width, answers = design.width, len(vocabulary.answers)
        self.encoder = VideoEncoder(
            design,
            features=features,
            labels=labels,
            types=len(vocabulary.types),
            spoken_words=len(vocabulary.spoken),
        )
        self.answer_selector = mlp(width, width, answers)
        self.answer_embeddings = near_one(answers, width)  # W_A
        self.decoder = QuestionDecoder(design, words=len(vocabulary.words))
        self.pretester = mlp(width, width, answers)
        if design.extended:
            self.answer_cue = nn.Embedding(answers, width)
            self.type_cue = nn.Embedding(len(vocabulary.types), width)
            # How far to trust the evidence: it should steer nouns, and not "what is".
            self.word_trust = nn.Linear(width, 1)
            self.answer_trust = nn.Linear(width, 1)

    def propose_answers(self, video: Tensor, clip: Tensor, evidence: Evidence | None) -> Tensor:
        """Return the logits of the answer proposal p."""
        logits = self.answer_selector(video)
        if evidence is None:
            return logits
        return logits + (1 + self.answer_trust(video)) * evidence.answers[clip]

    def start(
        self, video: Tensor, proposal_logits: Tensor, answer: Tensor, question_type: Tensor
    ) -> Tensor:
        """Return h0 = v * (W_A p). Extended, the answer asked for takes the soft p's place."""
        if not self.design.answer_proposal:
            return video
        if not self.design.extended:
            return video * (proposal_logits.softmax(-1) @ self.answer_embeddings)
        known, row = (answer != NO_ANSWER)[:, None], answer.clamp(min=0)
        cued = video * self.answer_embeddings[row] + self.answer_cue(row)
        return torch.where(known, cued, video) + self.type_cue(question_type)

    def word_logits(self, states: Tensor, clip: Tensor, evidence: Evidence | None) -> Tensor:
        logits = self.decoder.output(states)
        if evidence is None:
            return logits
        return logits.addcmul(0.5 + self.word_trust(states), evidence.words[clip])

    def forward(self, videos: Videos, pairs: Pairs, evidence: Evidence | None) -> Outputs:
        # Pairs of one clip and type share a pass through the encoder.
        types = len(self.encoder.controller)
        groups, group = (pairs.clip * types + pairs.type).unique(return_inverse=True)
        video = self.encoder(videos, groups // types, groups % types)
        proposal = self.propose_answers(video, groups // types, evidence)[group]

        states = self.decoder(
            self.start(video[group], proposal, pairs.answer, pairs.type), pairs.question
        )
        is_word = pairs.question != PAD
        clip_of_word = pairs.clip[:, None].expand_as(is_word)[is_word]
        last = states[is_word.sum(1).cumsum(0) - 1]
        return Outputs(
            self.word_logits(states, clip_of_word, evidence),
            proposal,
            self.pretester(last),
        )
