"""A compact version in the making."""

import itertools
import random
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import torch
from torch import Tensor
from torch.nn import Parameter

from gpn.backbone import Recipe
from gpn.compact.trainee import validating_videos
from gpn.compact.vocabulary import PAD, Vocabulary
from gpn.device import Device
from gpn.dialog.compact.agents import CompactAgents, Description
from gpn.dialog.compact.decoder import Start
from gpn.dialog.compact.design import Design
from gpn.dialog.compact.network import Sizes
from gpn.dialog.compact.tensors import Batch, Senses, Talk
from gpn.errors import ModelError
from gpn.options import TrainingOptions
from gpn.records import ROUNDS, Example

_DIALOGS_PER_BATCH = 32
_EPOCHS = 3
_MIN_STEPS = 400
_LEARNING_RATE = 8e-3
# At the full rate, these give every clip the same output within a few steps.
_GENTLE = {"eyes", "ears", "senses", "attention", "history", "reader", "pair"}
_MAX_VALIDATION_DIALOGS = 192
_FEW_DIALOGS = 200  # below this, a word that is said once is worth keeping


class CompactAgentsTrainee(CompactAgents):
    def __init__(
        self,
        examples: Sequence[Example],
        options: TrainingOptions,
        *,
        design: Design,
        senses: Senses,
        device: Device,
    ) -> None:
        torch.manual_seed(options.seed)
        self._options, self._checked = options, validating_videos(examples)
        self._talks = [(each.clip, dialog) for each in examples for dialog in each.dialogs]
        if not any(each.description and each.description.source for _, each in self._talks):
            raise ModelError("No dialog has a confirmed description to learn from.")
        senses = replace(senses, frames=cache(senses.frames), sound=cache(senses.sound))
        # Once for each clip, as its dialogs may share their text.
        texts = {
            (clip.key, text): text
            for clip, dialog in self._talks
            for turn in dialog.turns
            for text in (dialog.caption, turn.question, turn.answer)
        }
        least = 1 if len(self._talks) < _FEW_DIALOGS else 2
        vocabulary = Vocabulary.of_words(texts.values(), least=least, most=design.most_words)
        rounds = [turn for _, dialog in self._talks for turn in dialog.rounds]

        def longest(texts: Sequence[str]) -> int:
            lengths = sorted(len(vocabulary.question_ids(text)) for text in texts) or [1]
            return lengths[len(lengths) * 95 // 100] + 1

        sample = torch.stack([senses.frames(each.clip) for each in examples[:1000]]).float()
        sizes = Sizes(
            words=len(vocabulary.words),
            features=sample.shape[-1],
            sound_features=senses.sound(examples[0].clip).shape[-1],
            longest_question=longest([turn.question for turn in rounds]),
            longest_answer=longest([turn.answer for turn in rounds]),
        )
        super().__init__(Description(senses.name, design, sizes, vocabulary), senses, device)
        self.network.frame_centre.copy_(centre := sample.mean((0, 1, 2)))
        self.network.frame_spread.copy_((sample - centre).std().clamp(min=1e-6))
        described = [each.description.answer for _, each in self._talks if each.description]
        for decoder, said in (
            (self.network.questioner.asking, [turn.question for turn in rounds]),
            (self.network.answerer.answering, [turn.answer for turn in rounds]),
            (self.network.describer, described),
        ):
            ids = [word for text in set(said) for word in vocabulary.question_ids(text)]
            decoder.expect(torch.tensor(ids, dtype=torch.long).bincount(minlength=sizes.words))

    def recipe(self) -> Recipe:
        chance = random.Random(self._options.seed)
        trained = [talk for talk in self._talks if talk[0].video_key not in self._checked]
        checked = [talk for talk in self._talks if talk[0].video_key in self._checked]
        checked = chance.sample(checked, min(len(checked), _MAX_VALIDATION_DIALOGS))
        size = min(_DIALOGS_PER_BATCH, len(trained))
        steps = min(self._options.compact_steps, max(_MIN_STEPS, _EPOCHS * len(trained) // size))
        order = (talk for _ in itertools.count() for talk in chance.sample(trained, len(trained)))
        return Recipe(
            [list(itertools.islice(order, size)) for _ in range(steps)],
            _LEARNING_RATE,
            validate=(lambda: self._validation_loss(checked)) if checked else None,
            validate_from=_MIN_STEPS // 2,
            gentle=[p for n, p in self.network.named_parameters() if _GENTLE & set(n.split("."))],
        )

    def parameters(self) -> list[Parameter]:
        return list(self.network.parameters())

    def losses(self, talks: Sequence[Talk]) -> dict[str, Tensor]:
        network, design = self.network.train(torch.is_grad_enabled()), self.network.design
        batch = self.batch(talks)
        # The start round is drawn anew each time. In validation, the agents play all ten.
        drawn = torch.rand_like(batch.weights[:, 0]) * (batch.lengths + 1) * network.training
        given, seen = drawn.long(), network.see(batch)
        if design.training in ("basic", "answerer"):
            return {"description": self._described(network.without_talk(seen, batch, given), batch)}

        together = design.training == "cooperative"
        played = network.play(
            seen, batch, given, "states" if together else "words", rounds=ROUNDS, forced=True
        )
        terms = {"description": self._described(played.describing, batch)}
        weights = design.dialog_weight * batch.weights[:, :-1]
        for name, losses, tokens in zip(
            ("questions", "answers"),
            self.round_losses(played, batch),
            (batch.questions, batch.answers),
            strict=True,
        ):
            terms[name] = _per_token(losses, tokens, weights)
        if together and design.words_weight:
            # Q-BOT must learn how far to trust what A-BOT really says, which is less than people.
            with torch.no_grad():
                said = network.play(seen, batch, given, "words", rounds=ROUNDS)
            heard = replace(batch, questions=said.questions, answers=said.answers)
            start = network.without_talk(seen, heard, torch.full_like(given, ROUNDS))
            terms["from words"] = design.words_weight * self._described(start, batch)
        return terms

    def _described(self, start: Start, batch: Batch) -> Tensor:
        decoder, tokens = self.network.describer, batch.description
        losses = decoder.losses(decoder(start, tokens), tokens, start.offered)
        return _per_token(losses, tokens, batch.weights[:, -1])

    @torch.no_grad()
    def _validation_loss(self, talks: Sequence[Talk]) -> float:
        return float(sum(self.losses(talks).values()))


def _per_token(losses: Tensor, tokens: Tensor, weights: Tensor) -> Tensor:
    return (losses.sum(-1) * weights).sum() / (tokens != PAD).sum().clamp(min=1)
