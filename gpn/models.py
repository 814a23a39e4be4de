"""Loading the models that a project uses, once."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from gpn.backbone import Backbone
from gpn.compact.backbone import CompactBackbone
from gpn.compact.design import Design
from gpn.compact.features import Features, paper_features, ranking_features
from gpn.device import choose_device
from gpn.dialog.agents import DialogBackbone
from gpn.dialog.compact.backbone import CompactDialogBackbone
from gpn.dialog.compact.tensors import Senses
from gpn.hearing import Hearing
from gpn.hub import ModelFiles, fetch_model
from gpn.matcher import Matcher
from gpn.memory import give_back_freed_memory
from gpn.options import DIALOG_BACKBONES, ModelOptions
from gpn.records import Report, report_nothing

if TYPE_CHECKING:
    from gpn.pretrained.backbone import PretrainedBackbone
    from gpn.pretrained.language_model import LanguageModel


class Models:
    """Each model is downloaded and loaded when first used."""

    def __init__(
        self, options: ModelOptions, cache_folder: Path, report: Report = report_nothing
    ) -> None:
        self.device = choose_device(allow_gpu=options.use_gpu, allow_int8=options.use_int8)
        self.options = options
        self.cache_folder = cache_folder
        self._report = report
        self._compact: Backbone | None = None

    def backbone(self, name: str) -> Backbone:
        if name == "pretrained":
            return self._pretrained
        self._compact = self._compact or self.compact(self.options.compact_preset)
        return self._compact

    def dialog_backbone(self, name: str) -> DialogBackbone:
        return self.compact_dialog if name == "compact-dialog" else self._pretrained_dialog

    def either_backbone(self, name: str) -> Backbone | DialogBackbone:
        return self.dialog_backbone(name) if name in DIALOG_BACKBONES else self.backbone(name)

    @cached_property
    def compact_dialog(self) -> CompactDialogBackbone:
        eyes, ears = self._matcher, self._hearing
        name = f"{eyes.files.identity} and {ears.files.identity}"
        return CompactDialogBackbone(Senses(name, eyes.regions.get, ears.features), self.device)

    def compact(self, preset: str) -> CompactBackbone:
        if preset == "paper":
            return CompactBackbone(self._paper_features, Design(), self.device)
        features = ranking_features(self._matcher, self.cache_folder, self._report)
        return CompactBackbone(features, Design(extended=True), self.device)

    def fetch(self, name: str) -> ModelFiles:
        return fetch_model(name, self._report)

    @cached_property
    def _matcher(self) -> Matcher:
        files = self.fetch(self.options.ranking_model)
        return Matcher(files, device=self.device, cache_folder=self.cache_folder)

    @cached_property
    def _paper_features(self) -> Features:
        return paper_features(
            self.fetch(self.options.frame_model),
            self.fetch(self.options.object_detector),
            device=self.device,
            cache_folder=self.cache_folder,
        )

    def language_model(self) -> "LanguageModel":
        files = self.fetch(self.options.model)
        with files.loading():
            from gpn.pretrained.language_model import LanguageModel  # its libraries take seconds

            return LanguageModel(files, device=self.device, cache_folder=self.cache_folder)

    @cached_property
    def _hearing(self) -> Hearing:
        files = self.fetch(self.options.hearing_model)
        return Hearing(files, device=self.device, cache_folder=self.cache_folder)

    @cached_property
    def _pretrained_dialog(self) -> DialogBackbone:
        backbone = self._pretrained
        from gpn.dialog.pretrained.backbone import PretrainedDialogBackbone

        return PretrainedDialogBackbone(backbone, self._hearing)

    @cached_property
    def _pretrained(self) -> "PretrainedBackbone":
        matcher, model = self._matcher, self.language_model()
        from gpn.pretrained.backbone import PretrainedBackbone
        from gpn.pretrained.checker import Checker

        give_back_freed_memory()
        checker = Checker(self.fetch(self.options.checking_model), device=self.device)
        backbone = PretrainedBackbone(model, matcher, checker, self.options.question_types)
        give_back_freed_memory()
        return backbone
