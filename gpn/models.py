"""Loading the models that a project uses, once."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

import transformers
from safetensors import SafetensorError

from gpn.backbone import Backbone
from gpn.device import choose_device
from gpn.errors import ModelError
from gpn.hub import ModelFiles, fetch_model
from gpn.matcher import Matcher
from gpn.options import ModelOptions
from gpn.pretrained.backbone import PretrainedBackbone
from gpn.records import Report, report_nothing


class Models:
    """Each model is downloaded and loaded when first used."""

    def __init__(
        self, options: ModelOptions, cache_folder: Path, report: Report = report_nothing
    ) -> None:
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self.device = choose_device(allow_gpu=options.use_gpu)
        self._options = options
        self._cache_folder = cache_folder
        self._report = report

    def backbone(self, name: str) -> Backbone:
        return self._pretrained

    @cached_property
    def matcher(self) -> Matcher:
        with self._loading(self._options.ranking_model) as files:
            return Matcher(files, device=self.device, cache_folder=self._cache_folder)

    @cached_property
    def _pretrained(self) -> Backbone:
        with self._loading(self._options.model) as files:
            return PretrainedBackbone(files, device=self.device, cache_folder=self._cache_folder)

    @contextmanager
    def _loading(self, name: str) -> Iterator[ModelFiles]:
        files = fetch_model(name, self._report)
        self._report(f"Loading {name}", 0, 0)
        try:
            yield files
        except (OSError, ValueError, SafetensorError) as error:
            raise ModelError(f"The model in {files.folder} cannot be loaded: {error}") from error
