"""The pretrained backbone behind the dialog interface."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import Parameter

from gpn.backbone import Recipe
from gpn.dialog.pretrained.answerer import Answerer
from gpn.dialog.pretrained.questioner import Questioner
from gpn.hearing import Hearing
from gpn.options import TrainingOptions
from gpn.pretrained.answer_style import AnswerStyle
from gpn.pretrained.backbone import PretrainedBackbone, epochs_for
from gpn.pretrained.prompts import Prompts
from gpn.pretrained.verifying import Verifier
from gpn.records import DESCRIBE, ROUNDS, Clip, Dialog, Example, Turn

_MOST_TOKENS = 120  # of a turn that is learned


class PretrainedDialogBackbone:
    def __init__(self, base: PretrainedBackbone, hearing: Hearing) -> None:
        self.base, self.hearing = base, hearing

    def load(self, folder: Path | None) -> "PretrainedAgents":
        if folder is None:
            return PretrainedAgents(self, None, AnswerStyle(sentences=True, number_words=True))
        return PretrainedAgents(self, "dialog", self.base.adapters.load("dialog", folder))

    def trainee(
        self, examples: Sequence[Example], options: TrainingOptions, live: Path | None = None
    ) -> "PretrainedAgentsTrainee":
        return PretrainedAgentsTrainee(self, examples, options)

    def encode(self, clip: Clip) -> None:
        self.base.captions(clip.ends())
        self.base.captions(clip)
        self.hearing.speech(clip)


class PretrainedAgents:
    def __init__(
        self, backbone: PretrainedDialogBackbone, slot: str | None, style: AnswerStyle
    ) -> None:
        self._backbone, self._slot, self._style = backbone, slot, style
        # A reviewer who waits is given one round at a time, from agents that remember the clip.
        self._at_work = lru_cache(maxsize=2)(self._bots)

    @torch.no_grad()
    def converse(self, dialogs: Mapping[Clip, Dialog], rounds: int) -> dict[Clip, Dialog]:
        return {clip: self._continued(clip, dialog, rounds) for clip, dialog in dialogs.items()}

    @torch.no_grad()
    def log_likelihoods(self, clip: Clip, dialog: Dialog) -> list[float]:
        return [float(mean) for mean in self._log_probs(clip, dialog)]

    def _continued(self, clip: Clip, dialog: Dialog, rounds: int) -> Dialog:
        questioner, answerer = self._at_work(clip)
        self._backbone.base.adapters.activate(self._slot)
        fine_tuned = self._slot is not None
        for _ in range(rounds + (rounds == ROUNDS)):
            more = len(dialog.rounds) < ROUNDS
            if not (question := more and questioner.ask(dialog, fine_tuned=fine_tuned)):
                description = questioner.describe(dialog, fine_tuned=fine_tuned)
                return replace(dialog, description=Turn(DESCRIBE, description))
            answer = answerer.answer(dialog, question, fine_tuned=fine_tuned)
            dialog = replace(dialog, rounds=(*dialog.rounds, Turn(question, answer)))
        return dialog

    def questioner(self, clip: Clip) -> Questioner:
        return Questioner(self._looking_at(clip.ends()), self._backbone.base.captions(clip.ends()))

    def answerer(self, clip: Clip) -> Answerer:
        captions, speech = self._backbone.base.captions(clip), self._backbone.hearing.speech(clip)
        return Answerer(self._looking_at(clip), captions, speech)

    def _bots(self, clip: Clip) -> tuple[Questioner, Answerer]:
        return self.questioner(clip), self.answerer(clip)

    def _looking_at(self, clip: Clip) -> Verifier:
        base = self._backbone.base
        return Verifier(
            Prompts(base.model, base.model.tree(), clip, style=self._style), base.checker
        )

    def _log_probs(self, clip: Clip, dialog: Dialog) -> Tensor:
        """Return each turn's mean log-probability a token."""
        questioner, answerer = self._bots(clip)
        self._backbone.base.adapters.activate(self._slot)
        asking, answering, model = questioner.prompts, answerer.prompts, questioner.prompts.model
        said, replied = [], []
        for index, turn in enumerate(dialog.rounds):
            before = replace(dialog, rounds=dialog.rounds[:index])
            said.append((questioner.asking(before), asking.question_tokens(turn.question)))
            replied.append(
                (answerer.asked(before, turn.question), answering.answer_tokens(turn.answer))
            )
        if dialog.description:
            tokens = [*model.tokens(model.reply_gap + dialog.description.answer), model.end_token]
            said.append((questioner.describing(dialog), tokens))
        means = [
            [
                each.mean()
                for each in prompts.tree.token_log_probs([(n, t[:_MOST_TOKENS]) for n, t in own])
            ]
            for prompts, own in ((asking, said), (answering, replied))
        ]
        both = [(question + answer) / 2 for question, answer in zip(*means, strict=False)]
        return torch.stack(both + means[0][len(both) :])


class PretrainedAgentsTrainee(PretrainedAgents):
    """One adapter serves both agents. It starts from the base model every time."""

    def __init__(
        self,
        backbone: PretrainedDialogBackbone,
        examples: Sequence[Example],
        options: TrainingOptions,
    ) -> None:
        self._talks = [(each.clip, dialog) for each in examples for dialog in each.dialogs]
        rounds = (turn for _, dialog in self._talks for turn in dialog.rounds)
        answers = [turn.answer for turn in rounds if turn.source in ("human", "accepted")]
        super().__init__(backbone, "trainee", AnswerStyle.of(answers))
        self._options = options
        torch.manual_seed(options.seed)
        self._parameters = backbone.base.adapters.create("trainee")

    def recipe(self) -> Recipe:
        talks, chance = self._talks, random.Random(self._options.seed)
        epochs = epochs_for(len(talks), self._options)
        order = [[talk] for _ in range(epochs) for talk in chance.sample(talks, len(talks))]
        return Recipe(order, self._options.learning_rate)

    def parameters(self) -> list[Parameter]:
        return self._parameters

    def losses(self, batch: Sequence[tuple[Clip, Dialog]]) -> dict[str, Tensor]:
        ((clip, dialog),) = batch
        log_probs = self._log_probs(clip, dialog)
        weights = [self._options.weight_of(turn.source) for turn in dialog.turns]
        return {"dialog": -(log_probs * log_probs.new_tensor(weights)).mean()}

    def save(self, folder: Path) -> None:
        self._backbone.base.adapters.save("trainee", folder, self._style)
