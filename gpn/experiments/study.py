"""What every experiment works with, and where finished runs are kept."""

import hashlib
import json
import random
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from more_itertools import sliced

from gpn.backbone import Learner
from gpn.compact.model import CompactModel
from gpn.compact.trainee import CompactTrainee
from gpn.errors import GpnError
from gpn.evaluation.protocol import References
from gpn.files import atomic_path
from gpn.models import Models
from gpn.options import TrainingOptions
from gpn.records import Clip, Example, Pair, Report
from gpn.training.loop import train

FEW_LABELS = 0.2  # the paper's share
CLIPS_PER_BATCH = 64
_UNSAFE = "[%,']"  # in a file name


@dataclass(frozen=True)
class Study:
    models: Models
    train: Sequence[Example]
    test: References
    captions: Mapping[Clip, Sequence[str]]  # by people
    options: TrainingOptions
    folder: Path
    report: Report

    def claim_folder(self, *more: object) -> None:
        """Refuse to mix these runs with those of other data or models."""
        facts = (
            self.models.options,
            self.options,
            [(example.clip, example.labels) for example in self.train],
            self.test,
            [example.dialogs for example in self.train],
            more,
        )
        mark = hashlib.sha256(repr(facts).encode()).hexdigest()
        if self.once("study", lambda: mark) != mark:
            raise GpnError(f"{self.folder} holds runs on other pairs or settings. Choose another.")

    def once(self, name: str, compute: Callable[[], Any]) -> Any:
        """Return a run's result, from disk if an earlier start finished it."""
        path = self.folder / "runs" / f"{'-'.join(re.sub(_UNSAFE, '', name).split())}.json"
        if not path.exists():
            result = json.dumps(compute(), indent=1)
            with atomic_path(path) as scratch:
                scratch.write_text(result, encoding="utf-8")
        return json.loads(path.read_bytes())

    def split_labels(self) -> tuple[list[Example], list[Example]]:
        """Return a fifth of the training videos, and the rest."""
        videos = sorted({example.clip.video_key for example in self.train})
        few = set(random.Random(0).sample(videos, max(1, round(FEW_LABELS * len(videos)))))
        return (
            [example for example in self.train if example.clip.video_key in few],
            [example for example in self.train if example.clip.video_key not in few],
        )

    def compact(
        self,
        preset: str,
        examples: Sequence[Example],
        options: TrainingOptions,
        older: CompactModel | None = None,
        **switches: Any,
    ) -> CompactTrainee:
        backbone = self.models.compact(preset)
        return CompactTrainee(
            examples,
            options,
            design=replace(backbone.design, **switches),
            features=backbone.features,
            device=backbone.device,
            older=older,
        )

    def fit(self, name: str, learner: Learner) -> int:
        """Train; return the number of steps taken."""
        done = 0
        for step in train(learner, self.models.device):
            self.report(name, done := step.number, step.total)
        return done


def drafts(network: CompactTrainee, clips: Sequence[Clip]) -> dict[Clip, list[Pair]]:
    return {
        clip: pairs
        for batch in sliced(clips, CLIPS_PER_BATCH)
        for clip, pairs in network.propose(batch).items()
    }
