"""The compact backbone behind the common interface."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from gpn.compact.design import Design
from gpn.compact.features import Features
from gpn.compact.model import CompactModel
from gpn.compact.network import CompactNetwork
from gpn.compact.trainee import CompactTrainee
from gpn.device import Device
from gpn.errors import ModelError, require_same_base
from gpn.options import TrainingOptions
from gpn.records import Clip, Example


@dataclass(frozen=True)
class CompactBackbone:
    features: Features
    design: Design
    device: Device

    def load(self, folder: Path | None) -> CompactNetwork:
        if folder is None:
            raise ModelError("The compact network has not been trained yet. Train it first.")
        return CompactNetwork(self._read(folder), self.features, self.device)

    def trainee(
        self, examples: Sequence[Example], options: TrainingOptions, live: Path | None = None
    ) -> CompactTrainee:
        return CompactTrainee(
            examples,
            options,
            design=self.design,
            features=self.features,
            device=self.device,
            older=self._read(live) if live else None,
        )

    def encode(self, clip: Clip) -> None:
        self.features.frames(clip)
        if self.features.objects:
            self.features.objects(clip)
        clip.subtitles()

    def _read(self, folder: Path) -> CompactModel:
        model = CompactModel.load(folder)
        require_same_base(folder, model.description.features, self.features.name)
        return model
