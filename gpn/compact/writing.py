"""Decoding pairs for many clips at once."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from more_itertools import sliced
from torch import Tensor

from gpn.compact.generator import Evidence
from gpn.compact.model import CompactModel
from gpn.compact.phrases import LONGEST, lead_in, unfamiliarity
from gpn.compact.tensors import Videos
from gpn.compact.vocabulary import END, MAX_WORDS, PAD, UNKNOWN
from gpn.records import Pair
from gpn.text import capitalised, content_words

_DRAFTS = 20  # for each clip, extended
_CHOICES = 8
_UNFAMILIAR_PENALTY = 8.0  # nats, for a word that no training question had after the one before
_TEMPERATURE = 0.5


@dataclass(frozen=True)
class _Slot:
    type: int
    rank: int  # of the answer, among those proposed for the type


class Writer:
    def __init__(self, model: CompactModel) -> None:
        self._model = model
        device, vocabulary = model.centre.device, model.vocabulary
        slots = _slots(model.description.type_counts, several=model.design.extended)
        self._types = torch.tensor([slot.type for slot in slots], device=device)
        self._ranks = torch.tensor([slot.rank for slot in slots], device=device)
        # Gumbel noise is the same for every clip, so a clip's pairs do not depend on its batch.
        uniform = torch.rand(
            MAX_WORDS, len(slots), _CHOICES, generator=torch.Generator().manual_seed(0)
        )
        self._noise = -_TEMPERATURE * (-uniform.log()).log().to(device) * (self._ranks > 0)[:, None]
        self.is_content = torch.tensor(
            [
                number > UNKNOWN and bool(content_words(w))
                for number, w in enumerate(vocabulary.words)
            ],
            device=device,
        )
        self._answer_word = torch.tensor(
            [vocabulary.question_ids(answer)[0] for answer in vocabulary.answers], device=device
        )

    def write(self, videos: Videos, evidence: Evidence | None) -> list[list[Pair]]:
        """Return each clip's drafts. The first of each type is the greedy one of the paper."""
        generator, vocabulary = self._model.generator, self._model.vocabulary
        count, types, slots = len(videos.frames), len(vocabulary.types), len(self._types)
        every = torch.arange(count * types, device=self._types.device)
        video = generator.encoder(videos, every // types, every % types)
        proposal = generator.propose_answers(video, every // types, evidence)
        best = proposal.topk(min(int(self._ranks.max()) + 1, proposal.shape[1])).indices

        clip = torch.arange(count, device=every.device).repeat_interleave(slots)
        group = clip * types + self._types.repeat(count)
        answer = best[group, self._ranks.repeat(count).clamp(max=best.shape[1] - 1)]
        start = generator.start(video[group], proposal[group], answer, group % types)
        questions = self._decode(start, clip, answer, evidence)

        pairs = [
            Pair(
                capitalised(" ".join(vocabulary.words[word] for word in words if word > END)) + "?",
                vocabulary.answers[answer_id],
                vocabulary.types[type_id],
            )
            for words, answer_id, type_id in zip(
                questions.tolist(), answer.tolist(), (group % types).tolist(), strict=True
            )
        ]
        return list(sliced(pairs, slots))

    def _decode(
        self, start: Tensor, clip: Tensor, answer: Tensor, evidence: Evidence | None
    ) -> Tensor:
        generator = self._model.generator
        extended, lead = self._model.design.extended, LONGEST - 1
        written = torch.full((len(start), lead + MAX_WORDS), PAD, device=start.device)
        written[:, :lead] = lead_in(self._types.repeat(len(start) // len(self._types)))
        active = torch.arange(len(start), device=start.device)
        state = generator.decoder.first_state(start)
        for step in range(MAX_WORDS):
            so_far = written[active, : lead + step]
            states, state = generator.decoder.step(
                so_far[:, -1:].clamp(min=PAD), start[active], state
            )
            logits = generator.word_logits(states[:, 0], clip[active], evidence)
            logits[:, [PAD, UNKNOWN]] = -torch.inf
            if extended:  # a question neither repeats itself nor tells its answer
                used = torch.cat([so_far[:, lead:], self._answer_word[answer[active], None]], 1)
                logits.scatter_(1, used * self.is_content[used], -torch.inf)
            scores, choices = logits.topk(min(_CHOICES, logits.shape[1]))
            if extended:
                before = so_far[:, None, -lead:].expand(-1, choices.shape[1], -1)
                windows = torch.cat([before, choices[..., None]], -1)
                scores = scores - _UNFAMILIAR_PENALTY * unfamiliarity(self._model.phrases, windows)
            pick = (
                scores + self._noise[step, active % len(self._types), : scores.shape[1]]
            ).argmax(1, keepdim=True)
            written[active, lead + step] = word = choices.gather(1, pick)[:, 0]
            going = word != END
            active, state = active[going], (state[0][:, going], state[1][:, going])
            if not len(active):
                break
        return written[:, lead : lead + step + 1]


def _slots(type_counts: Sequence[int], *, several: bool) -> list[_Slot]:
    """Give each type one draft or, if `several`, more to those that it has seen more of."""
    shares = [count**0.5 for count in type_counts]
    return [
        _Slot(number, rank)
        for number, share in enumerate(shares)
        for rank in range(max(1, round(several * _DRAFTS * share / sum(shares))))
    ]
