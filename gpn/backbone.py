"""The one interface behind which every backbone stands."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from torch import Tensor
from torch.nn import Parameter

from gpn.options import TrainingOptions
from gpn.records import Clip, Example, Pair, Sheet


class Network(Protocol):
    """One version of a backbone: a generator and its pretester."""

    def propose(self, clips: Sequence[Clip]) -> dict[Clip, list[Pair]]:
        """Draft more pairs than will be shown. The first of each type is the likeliest."""

    def pretest(self, asked: Mapping[Clip, Sequence[Pair]]) -> dict[Clip, list[Sheet]]:
        """Answer each question without its proposed answer, then weigh that answer."""

    def log_likelihoods(self, clip: Clip, pairs: Sequence[Pair]) -> list[float]:
        """Return how readily the generator would write each pair, in nats a token."""


@dataclass(frozen=True)
class Recipe:
    batches: Sequence[Any]  # one for each step: a sequence, any part of which `losses` takes
    learning_rate: float
    validate: Callable[[], float] | None = None  # a loss by which to stop early
    validate_from: int = 0  # the first step that may be kept as the best
    gentle: Sequence[Parameter] = ()  # these learn at a fraction of the rate


class Learner(Protocol):
    """What the training loop needs."""

    def recipe(self) -> Recipe: ...

    def parameters(self) -> list[Parameter]: ...

    def losses(self, batch: Any) -> dict[str, Tensor]:
        """Return the weighted terms of the loss, by name."""


class Trainee(Network, Learner, Protocol):
    """A version in the making."""

    def save(self, folder: Path) -> None: ...


class Backbone(Protocol):
    def load(self, folder: Path | None) -> Network:
        """Return the version saved in `folder`, or the untrained one."""

    def trainee(
        self, examples: Sequence[Example], options: TrainingOptions, live: Path | None = None
    ) -> Trainee:
        """Prepare to learn these examples, building on the `live` version if that suits."""

    def encode(self, clip: Clip) -> None:
        """Put the clip's features in the cache."""
