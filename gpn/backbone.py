"""The one interface behind which every backbone stands."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from torch import Tensor
from torch.nn import Parameter

from gpn.options import TrainingOptions
from gpn.records import Clip, Example, Pair, Sheet


class Network(Protocol):
    """One version of a backbone: a generator and its pretester."""

    def propose(self, clip: Clip) -> list[Pair]:
        """Draft more pairs than will be shown, across the question types."""

    def pretest(self, clip: Clip, pairs: Sequence[Pair]) -> list[Sheet]:
        """Answer each question without its proposed answer, then weigh that answer."""

    def log_likelihoods(self, clip: Clip, pairs: Sequence[Pair]) -> list[float]:
        """Return how readily the generator would write each pair, in nats a token."""


@dataclass(frozen=True)
class Recipe:
    batches: Sequence[Sequence[Example]]  # one for each step, in order
    learning_rate: float


class Trainee(Network, Protocol):
    """A version in the making."""

    def recipe(self, examples: Sequence[Example]) -> Recipe: ...

    def parameters(self) -> list[Parameter]: ...

    def losses(self, batch: Sequence[Example]) -> dict[str, Tensor]:
        """Return the weighted terms of the GPN's loss, by name."""

    def save(self, folder: Path) -> None: ...


class Backbone(Protocol):
    def load(self, folder: Path | None) -> Network:
        """Return the version saved in `folder`, or the untrained one."""

    def trainee(self, options: TrainingOptions) -> Trainee: ...

    def encode(self, clip: Clip) -> None:
        """Put the clip's features in the cache."""
