"""A compact version at work, and its files."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import torch
from torch import Tensor
from torch.nn.functional import pad

from gpn.compact.saving import reading, save_model
from gpn.compact.vocabulary import PAD, UNKNOWN, Vocabulary
from gpn.device import Device
from gpn.dialog.compact.design import Design
from gpn.dialog.compact.network import Channel, Cooperative, Played, Sizes
from gpn.dialog.compact.tensors import Batch, Senses, Talk, batch_of
from gpn.errors import require_same_base
from gpn.memory import by_clip
from gpn.options import TrainingOptions
from gpn.records import DESCRIBE, ROUNDS, Clip, Dialog, Turn
from gpn.text import capitalised

_UNKNOWN_WORD = 12.0  # nats, so that knowing fewer words is no advantage


@dataclass(frozen=True)
class Description:
    senses: str
    design: Design
    sizes: Sizes
    vocabulary: Vocabulary


class CompactAgents:
    _options = TrainingOptions()

    def __init__(self, description: Description, senses: Senses, device: Device) -> None:
        self._description, self._senses, self._device = description, senses, device
        self.network = Cooperative(description.design, description.sizes).to(device.torch_device)

    @classmethod
    def load(cls, folder: Path, senses: Senses, device: Device) -> "CompactAgents":
        with reading(folder, Description) as (description, weights):
            agents = cls(description, senses, device)
            agents.network.load_state_dict(weights)
        require_same_base(folder, description.senses, senses.name)
        return agents

    def save(self, folder: Path) -> None:
        save_model(folder, self.network, self._description)

    def converse(self, dialogs: Mapping[Clip, Dialog], rounds: int) -> dict[Clip, Dialog]:
        return by_clip(partial(self._continued, rounds), dialogs)

    def _continued(self, rounds: int, dialogs: Mapping[Clip, Dialog]) -> dict[Clip, Dialog]:
        longer = {}
        for (clip, dialog), whole in zip(
            dialogs.items(), self.finish(list(dialogs.items()), "words"), strict=True
        ):
            described = len(dialog.rounds) + rounds > ROUNDS or rounds == ROUNDS
            longer[clip] = replace(
                whole,
                rounds=whole.rounds[: len(dialog.rounds) + rounds],
                description=whole.description if described else None,
            )
        return longer

    @torch.no_grad()
    def finish(self, talks: Sequence[Talk], channel: Channel | None) -> list[Dialog]:
        """Play each dialog to its end and describe it. With no channel, only describe it."""
        network, batch = self.network.eval(), self.batch(talks)
        seen, dialogs = network.see(batch), [dialog for _, dialog in talks]
        if channel is None:
            start = network.without_talk(seen, batch, batch.lengths)
        else:
            played = network.play(seen, batch, batch.lengths, channel, rounds=ROUNDS)
            start, dialogs = played.describing, self._with_rounds(dialogs, played)
        return [
            replace(dialog, description=Turn(DESCRIBE, f"{capitalised(self._text(tokens))}."))
            for dialog, tokens in zip(
                dialogs, network.describer.beam_search(start).tolist(), strict=True
            )
        ]

    @torch.no_grad()
    def log_likelihoods(self, clip: Clip, dialog: Dialog) -> list[float]:
        network, batch = self.network.eval(), self.batch([(clip, dialog)])
        played = network.play(
            network.see(batch), batch, batch.lengths, "words", rounds=ROUNDS, forced=True
        )
        said = torch.cat([batch.questions[0], batch.answers[0]], -1)
        losses = torch.cat(self.round_losses(played, batch), -1)[0]
        means = _mean_log_prob(losses, said)[: len(dialog.rounds)].tolist()
        means += [-_UNKNOWN_WORD] * (len(dialog.rounds) - ROUNDS)
        if dialog.description:
            outputs = network.describer(played.describing, batch.description)
            losses = network.describer.losses(outputs, batch.description, played.describing.offered)
            means += _mean_log_prob(losses, batch.description).tolist()
        return means

    def batch(self, talks: Sequence[Talk]) -> Batch:
        vocabulary, device = self._description.vocabulary, self._device.torch_device
        return batch_of(talks, self._senses, vocabulary, device, self._options)

    def round_losses(self, played: Played, batch: Batch) -> tuple[Tensor, Tensor]:
        """Return the cross-entropy [B, R, T] of the questions' tokens, and of the answers'."""

        def stacked(outputs: list[Tensor], tokens: Tensor) -> tuple[Tensor, Tensor]:
            padded = [pad(each, (0, 0, 0, tokens.shape[2] - each.shape[1])) for each in outputs]
            return torch.stack(padded, 1), tokens

        network = self.network
        return (
            network.questioner.asking.losses(*stacked(played.question_outputs, played.questions)),
            network.answerer.answering.losses(
                *stacked(played.answer_outputs, played.answers), network.in_caption(batch)
            ),
        )

    def _with_rounds(self, dialogs: Sequence[Dialog], played: Played) -> list[Dialog]:
        longer = []
        for dialog, questions, answers in zip(
            dialogs, played.questions.tolist(), played.answers.tolist(), strict=True
        ):
            rounds = [
                Turn(f"{capitalised(self._text(question))}?", self._text(answer))
                for question, answer in zip(questions, answers, strict=True)
            ]
            longer.append(replace(dialog, rounds=(*dialog.rounds, *rounds[len(dialog.rounds) :])))
        return longer

    def _text(self, tokens: Sequence[int]) -> str:
        return " ".join(self._description.vocabulary.words[t] for t in tokens if t > UNKNOWN)


def _mean_log_prob(losses: Tensor, tokens: Tensor) -> Tensor:
    total = losses.masked_fill(tokens == UNKNOWN, _UNKNOWN_WORD).sum(-1)
    return -total / (tokens != PAD).sum(-1).clamp(min=1)
