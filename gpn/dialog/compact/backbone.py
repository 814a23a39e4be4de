"""The QA-Cooperative network behind the dialog interface."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from gpn.device import Device
from gpn.dialog.compact.agents import CompactAgents
from gpn.dialog.compact.design import Design
from gpn.dialog.compact.tensors import Senses
from gpn.dialog.compact.trainee import CompactAgentsTrainee
from gpn.errors import ModelError
from gpn.options import TrainingOptions
from gpn.records import Clip, Example


@dataclass(frozen=True)
class CompactDialogBackbone:
    senses: Senses
    device: Device
    design: Design = field(default_factory=Design)

    def load(self, folder: Path | None) -> CompactAgents:
        if folder is None:
            raise ModelError("The compact dialog network has not been trained yet. Train it first.")
        return CompactAgents.load(folder, self.senses, self.device)

    def trainee(
        self, examples: Sequence[Example], options: TrainingOptions, live: Path | None = None
    ) -> CompactAgentsTrainee:
        return CompactAgentsTrainee(
            examples, options, design=self.design, senses=self.senses, device=self.device
        )

    def encode(self, clip: Clip) -> None:
        self.senses.frames(clip)
        self.senses.sound(clip)
