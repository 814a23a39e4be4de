"""The two agents in conversation. B: batch, R: rounds, T: tokens, H: the history's width."""

from dataclasses import dataclass
from typing import Literal

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from gpn.compact.vocabulary import END, PAD, UNKNOWN
from gpn.dialog.compact.attention import Fixed
from gpn.dialog.compact.bots import Answerer, Questioner
from gpn.dialog.compact.decoder import Decoder, Start
from gpn.dialog.compact.design import Design
from gpn.dialog.compact.sequences import Masked, gaps_last, levelled, rows_at
from gpn.dialog.compact.tensors import Batch

# What a played round adds to the history: the decoders' hidden states, as in the paper, which can
# carry more than was said, or its words, encoded as a person's would be.
Channel = Literal["states", "words"]


@dataclass(frozen=True)
class Sizes:
    words: int
    features: int
    sound_features: int
    longest_question: int  # tokens, with the end
    longest_answer: int


@dataclass(frozen=True)
class Played:
    questions: Tensor  # [B, R, T]
    answers: Tensor
    question_outputs: list[Tensor]  # of each round, [B, T, width]
    answer_outputs: list[Tensor]
    describing: Start


class Cooperative(nn.Module):
    frame_centre: Tensor
    frame_spread: Tensor

    def __init__(self, design: Design, sizes: Sizes) -> None:
        super().__init__()
        self.design, self.sizes = design, sizes
        self.register_buffer("frame_centre", torch.zeros(sizes.features))
        self.register_buffer("frame_spread", torch.ones(()))
        shared, history = {"words": sizes.words, "features": sizes.features}, design.history_width
        self.questioner = Questioner(design, **shared)
        self.answerer = Answerer(design, **shared, sound_features=sizes.sound_features)
        self.embedding = nn.Embedding(sizes.words, design.word_width)
        self.history = nn.LSTM(design.word_width, history, num_layers=2, batch_first=True)
        self.from_question = nn.Linear(design.width, history)
        self.from_answer = nn.Linear(design.width, history)
        self.pair = nn.LSTM(history, history, batch_first=True)
        for part in self.modules():
            if isinstance(part, nn.LSTM):
                for name, value in part.named_parameters():
                    (nn.init.zeros_ if "bias" in name else nn.init.xavier_uniform_)(value)
                    if "bias_ih" in name:
                        value.data.chunk(4)[1].fill_(2)  # the forget gate starts open

    @property
    def describer(self) -> Decoder:
        by_answerer = self.design.training == "answerer"
        return self.answerer.answering if by_answerer else self.questioner.describing

    def see(self, batch: Batch) -> tuple[Fixed, Fixed]:
        frames = (batch.frames - self.frame_centre) / self.frame_spread
        return (
            self.questioner.see(frames[:, :: frames.shape[1] - 1]),
            self.answerer.see(frames, batch.sound, batch.caption),
        )

    def encode(self, questions: Tensor, answers: Tensor) -> Masked:
        """Return the history [B, 1 + R, H]: a placeholder, then the output after each pair."""
        pairs = torch.cat([questions * (questions != END), answers], 2)
        tokens = pad(pairs.flatten(1), (1, 0), value=END)
        lengths = pad((pairs != PAD).sum(2), (1, 0), value=1)
        ends = lengths.cumsum(1)
        tokens = tokens.gather(1, gaps_last(tokens != PAD))
        if tokens.is_cpu:
            tokens = tokens[:, : ends.max()]
        return Masked(
            levelled(rows_at(self.history(self.embedding(tokens))[0], ends - 1)), lengths > 0
        )

    def without_talk(self, seen: tuple[Fixed, Fixed], batch: Batch, given: Tensor) -> Start:
        """Start a description from the first `given` [B] pairs alone."""
        history = self.encode(batch.questions, batch.answers)
        turn = torch.arange(history.present.shape[1], device=given.device)
        history = Masked(history.values, history.present & (turn <= given[:, None]))
        if self.design.training != "answerer":
            offered = self._offered(batch.answers * history.present[:, 1:, None])
            return self.questioner.start(*self.questioner.attend(seen[0], history), offered)
        unasked = torch.zeros_like(history.values[:, 0])
        return self.answerer.start(
            *self.answerer.attend(seen[1], history, unasked), unasked, self.in_caption(batch)
        )

    def play(
        self,
        seen: tuple[Fixed, Fixed],
        batch: Batch,
        given: Tensor,
        channel: Channel,
        *,
        rounds: int,
        forced: bool = False,
    ) -> Played:
        """Keep the first `given` [B] pairs, and play the rest: `forced`, with the batch's words."""
        questions, answers = batch.questions[:, :rounds], batch.answers[:, :rounds]
        if not forced:
            questions = _padded(questions, self.sizes.longest_question)
            answers = _padded(answers, self.sizes.longest_answer)
        spoken = self.encode(questions, answers)
        present = spoken.present if forced else torch.ones_like(spoken.present)
        rows, question_outputs, answer_outputs = [spoken.values[:, 0]], [], []
        attended: dict[str, Tensor] = {}
        in_caption = self.in_caption(batch)
        nothing = in_caption[:, :0]

        def updated(
            name: str, turn: int, inputs: Tensor, recalled: Tensor
        ) -> tuple[Tensor, Tensor]:
            if not self.design.full_update:  # all but the history stays as at the start round
                inputs = inputs.where((turn <= given)[:, None, None], attended.get(name, inputs))
            attended[name] = inputs
            return inputs, recalled

        for turn in range(rounds + 1):
            history = Masked(torch.stack(rows, 1), present[:, : turn + 1])
            asking = self.questioner.start(
                *updated("q", turn, *self.questioner.attend(seen[0], history)), nothing
            )
            if turn == rounds:
                break
            played = (turn >= given)[:, None]
            if not forced:
                earlier = _padded(batch.rejected, questions.shape[2])
                earlier = torch.cat([earlier[..., : questions.shape[2]], questions[:, :turn]], 1)
                own = self.questioner.asking.greedy(asking, questions.shape[2], earlier)
                questions[:, turn] = own.where(played, questions[:, turn])
            question = _trimmed(questions[:, turn])
            question_outputs.append(self.questioner.asking(asking, question))
            asked = Masked(self.from_question(question_outputs[-1]), question != PAD)
            vector = self._read(asked)

            answering = self.answerer.start(
                *updated("a", turn, *self.answerer.attend(seen[1], history, vector)),
                vector,
                in_caption,
            )
            if not forced:
                own = self.answerer.answering.greedy(answering, answers.shape[2])
                answers[:, turn] = own.where(played, answers[:, turn])
            answer = _trimmed(answers[:, turn])
            if forced or channel == "states":
                answer_outputs.append(self.answerer.answering(answering, answer))

            if channel == "states":
                replied = Masked(self.from_answer(answer_outputs[-1]), answer != PAD)
                rows.append(self._read(asked, replied).where(played, spoken.values[:, turn + 1]))
            else:
                said = (questions[:, : turn + 1], answers[:, : turn + 1])
                rows.append((spoken if forced else self.encode(*said)).values[:, turn + 1])
        as_words = torch.arange(rounds, device=given.device) < given[:, None]
        offered = self._offered(answers if channel == "words" else answers * as_words[..., None])
        describing = asking._replace(offered=offered)
        return Played(questions, answers, question_outputs, answer_outputs, describing)

    def in_caption(self, batch: Batch) -> Tensor:
        return self._offered(batch.caption * self.design.caption)

    def _offered(self, tokens: Tensor) -> Tensor:
        bag = torch.zeros(len(tokens), self.sizes.words, device=tokens.device)
        return bag.scatter(1, tokens.flatten(1), (tokens.flatten(1) > UNKNOWN).float())

    def _read(self, *parts: Masked) -> Tensor:
        """Return the pair LSTM's final state after these decoder outputs, one behind the other."""
        values, present = (torch.cat(each, 1) for each in zip(*parts, strict=True))
        return levelled(Masked(self.pair(rows_at(values, gaps_last(present)))[0], present).last())


def _padded(tokens: Tensor, length: int) -> Tensor:
    return pad(tokens, (0, max(0, length - tokens.shape[-1]))).clone()


def _trimmed(tokens: Tensor) -> Tensor:
    """A GPU keeps the padding, which costs it less than looking at the lengths would."""
    return tokens[:, : max(1, int((tokens != PAD).sum(1).max()))] if tokens.is_cpu else tokens
