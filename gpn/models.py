"""Loading the models that a project uses, once."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from gpn.backbone import Backbone
from gpn.compact.backbone import CompactBackbone
from gpn.compact.design import Design
from gpn.compact.features import Features, paper_features, ranking_features
from gpn.device import choose_device
from gpn.hub import ModelFiles, fetch_model
from gpn.matcher import Matcher
from gpn.options import ModelOptions
from gpn.records import Report, report_nothing

if TYPE_CHECKING:
    from gpn.pretrained.language_model import LanguageModel


class Models:
    """Each model is downloaded and loaded when first used."""

    def __init__(
        self, options: ModelOptions, cache_folder: Path, report: Report = report_nothing
    ) -> None:
        self.device = choose_device(allow_gpu=options.use_gpu)
        self.options = options
        self.cache_folder = cache_folder
        self._report = report
        self._backbones: dict[str, Backbone] = {}

    def backbone(self, name: str) -> Backbone:
        if name not in self._backbones:
            preset = self.options.compact_preset
            self._backbones[name] = (
                self.compact(preset) if name == "compact" else self._pretrained()
            )
        return self._backbones[name]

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

    def _pretrained(self) -> Backbone:
        matcher, model = self._matcher, self.language_model()
        from gpn.pretrained.backbone import PretrainedBackbone
        from gpn.pretrained.checker import Checker

        checker = Checker(self.fetch(self.options.checking_model), device=self.device)
        return PretrainedBackbone(model, matcher, checker, self.options.question_types)
