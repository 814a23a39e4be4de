"""The one interface behind which both dialog backbones stand."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Protocol

from gpn.backbone import Learner
from gpn.options import TrainingOptions
from gpn.records import Clip, Dialog, Example


class Agents(Protocol):
    """One version of Q-BOT and A-BOT."""

    def converse(self, dialogs: Mapping[Clip, Dialog], rounds: int) -> dict[Clip, Dialog]:
        """Add up to so many rounds to each. Given all ten, or past the last, describe too."""

    def log_likelihoods(self, clip: Clip, dialog: Dialog) -> list[float]:
        """Return how readily the agents would say each turn, in nats a token."""


class AgentsTrainee(Agents, Learner, Protocol):
    def save(self, folder: Path) -> None: ...


class DialogBackbone(Protocol):
    def load(self, folder: Path | None) -> Agents: ...

    def trainee(
        self, examples: Sequence[Example], options: TrainingOptions, live: Path | None = None
    ) -> AgentsTrainee: ...

    def encode(self, clip: Clip) -> None: ...
