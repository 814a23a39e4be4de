"""The decoder of questions, answers and descriptions. B: batch, T: tokens, V: vocabulary."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, pad

from gpn.compact.vocabulary import END, MAX_WORDS, PAD, UNKNOWN
from gpn.dialog.compact.design import Design

State = tuple[Tensor, Tensor]

_BEAMS = 3
_BONUS_PER_TOKEN = 1.0
_COPY_BONUS = 2.0  # nats, at first
_SAME_START_COST = 1.0  # nats, for each earlier question that began in the same way
_NEVER = -1e9


class Start(NamedTuple):
    """All that a decoder is told, each [B, width]."""

    hidden: Tensor
    cell: Tensor
    context: Tensor  # joined to the word at every step
    offered: Tensor  # [B, V]: 1 for the words that it may copy; [B, 0] if none

    @property
    def state(self) -> State:
        return self.hidden[None].contiguous(), self.cell[None].contiguous()


class Decoder(nn.Module):
    def __init__(self, design: Design, *, words: int, context: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(words, design.word_width)
        self.lstm = nn.LSTM(design.word_width + context, design.width, batch_first=True)
        self.head = nn.Sequential(
            nn.Dropout(design.dropout),
            nn.Linear(design.width, design.width),
            nn.Linear(design.width, words),
        )
        self.copying = nn.Linear(design.width, 1) if design.copying else None
        self.copy_scale = nn.Parameter(torch.ones(words))

    def forward(self, start: Start, tokens: Tensor) -> Tensor:
        """Return the outputs [B, T, width]: the one that predicts each token."""
        return self._run(start, pad(tokens[:, :-1], (1, 0), value=PAD), start.state)[0]

    def losses(self, outputs: Tensor, tokens: Tensor, offered: Tensor | None = None) -> Tensor:
        """Return each token's cross-entropy, and 0 for padding."""
        at = (tokens != PAD).nonzero(as_tuple=True)
        logits = self._logits(outputs[at], None if offered is None else offered[at[0]])
        each = cross_entropy(logits, tokens[at], reduction="none")
        return each.new_zeros(tokens.shape).index_put(at, each)

    def _logits(self, outputs: Tensor, offered: Tensor | None) -> Tensor:
        logits = self.head(outputs).float()
        if self.copying is None or offered is None or not offered.shape[1]:
            return logits
        return logits + (_COPY_BONUS + self.copying(outputs)) * self.copy_scale * offered

    def expect(self, counts: Tensor) -> None:
        """Start from how common each word is. Learning that would saturate the layers below."""
        self.head.get_submodule("2").get_parameter("bias").data.copy_((counts + 0.1).log())

    @torch.no_grad()
    def greedy(self, start: Start, length: int, earlier: Tensor | None = None) -> Tensor:
        """Return [B, length], ended. `earlier` [B, N, length] are sentences not to say again."""
        free = start.context.new_zeros((len(start.context), length), dtype=torch.long)
        earlier = free[:, None][:, :0] if earlier is None else earlier
        written, rivals, margins = self._write(start, free, earlier)
        repeats = (earlier == written[:, None]).all(-1).any(-1, keepdim=True)
        if self.training or not earlier.shape[1] or (repeats.is_cpu and not repeats.any()):
            return written
        # Leave the repeat where that costs least.
        fork, step = margins.argmin(1, keepdim=True), torch.arange(length, device=free.device)
        opening = written * (step < fork) + rivals * (step == fork)
        return self._write(start, opening.where(repeats, written), earlier[:, :0])[0]

    def _write(self, start: Start, opening: Tensor, earlier: Tensor) -> tuple[Tensor, ...]:
        """Return the words, and at each step the best that no `earlier` took, with its deficit."""
        written, rivals = torch.zeros_like(opening), torch.zeros_like(opening)
        margins = torch.full_like(opening, -_NEVER, dtype=torch.float)
        word, state, going = written[:, 0], start.state, torch.ones_like(written[:, 0]).bool()
        alike = torch.ones_like(earlier[:, :, 0]).bool()
        for step in range(opening.shape[1] - 1):
            scores, state = self._next(start, word, state, first=not step)
            scores.scatter_add_(1, earlier[:, :, step], -_SAME_START_COST * alike)
            best, word = scores.max(-1)
            word = word.where(opening[:, step] == PAD, opening[:, step]) * going
            if earlier.shape[1]:
                rival = scores.scatter(1, earlier[:, :, step] * alike, _NEVER).max(-1)
                rivals[:, step] = rival.indices
                margins[:, step] = (best - rival.values).where(going, -_NEVER)
                alike &= earlier[:, :, step] == word[:, None]
            written[:, step], going = word, going & (word != END)
            if word.is_cpu and not going.any():  # on a GPU, looking would cost more than going on
                break
        written[:, -1] = END * going
        return written, rivals, margins

    @torch.no_grad()
    def beam_search(self, start: Start) -> Tensor:
        """Return the best sentence [B, MAX_WORDS] of each start."""
        count = len(start.context)
        start = Start(*(part.repeat_interleave(_BEAMS, 0) for part in start))
        written = start.context.new_zeros((count * _BEAMS, 1), dtype=torch.long)
        totals = torch.tensor([0.0] + [_NEVER] * (_BEAMS - 1)).to(written.device).repeat(count)
        firsts = _BEAMS * torch.arange(count, device=written.device)[:, None]
        state, ended = start.state, torch.zeros_like(totals, dtype=torch.bool)
        for step in range(MAX_WORDS):
            scores, state = self._next(start, written[:, -1], state, first=not step)
            scores = (scores.log_softmax(-1) + _BONUS_PER_TOKEN).masked_fill(ended[:, None], _NEVER)
            scores[:, PAD] = _NEVER * ~ended
            best = (totals[:, None] + scores).view(count, -1).topk(_BEAMS)
            beam, word = firsts + best.indices // scores.shape[1], best.indices % scores.shape[1]
            beam, word, totals = beam.flatten(), word.flatten(), best.values.flatten()
            written = torch.cat([written[beam], word[:, None]], 1)
            state, ended = (state[0][:, beam], state[1][:, beam]), ended[beam] | (word == END)
            if ended.is_cpu and ended.all():
                break
        return written[::_BEAMS, 1:]

    def _next(self, start: Start, word: Tensor, state: State, first: bool) -> tuple[Tensor, State]:
        outputs, state = self._run(start, word[:, None], state)
        scores = self._logits(outputs[:, 0], start.offered)
        scores[:, PAD] = scores[:, UNKNOWN] = _NEVER
        scores[:, END] += _NEVER * first
        return scores, state

    def _run(self, start: Start, previous: Tensor, state: State) -> tuple[Tensor, State]:
        context = start.context[:, None].expand(-1, previous.shape[1], -1)
        return self.lstm(torch.cat([self.embedding(previous), context], -1), state)
