"""The project's models, loaded once, and its clips as the models see them."""

from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

from app.project import Project
from db import facts, versions
from db.database import Record
from gpn.agreement import Ranker
from gpn.records import Clip, Report, Span, report_nothing
from gpn.video.frames import read_frames

if TYPE_CHECKING:
    from gpn.backbone import Backbone, Network
    from gpn.models import Models
    from gpn.proposer import Proposer


def ranker_of(weights: dict[str, float] | None) -> Ranker:
    return Ranker(weights) if weights else Ranker()


class ModelService:
    def __init__(self, project: Project, report: Report = report_nothing) -> None:
        self.project = project
        self.report = report  # told of downloads and loading
        self._loaded: tuple[int, Network] | None = None
        # Two models read each clip's frames, one after the other.
        self._read_frames = lru_cache(maxsize=1)(read_frames)

    @cached_property
    def models(self) -> "Models":
        self.report("Starting PyTorch", 0, 0)
        from gpn.models import Models  # takes seconds

        models = Models(
            self.project.settings.model_options(),
            self.project.features,
            lambda *progress: self.report(*progress),
        )
        with self.project.db.write() as connection:
            facts.put(connection, "device", models.device.describe())
        return models

    @property
    def backbone(self) -> "Backbone":
        return self.models.backbone(self.project.line.backbone)

    def live_version(self) -> Record:
        with self.project.db.read() as connection:
            return versions.live(connection, self.project.line)

    def proposer(self, version: Record) -> "Proposer":
        backbone = self.backbone
        from gpn.proposer import Proposer

        if self._loaded is None or self._loaded[0] != version.id:
            self._loaded = None
            self._loaded = version.id, backbone.load(self.project.version_folder(version))
        return Proposer(self._loaded[1], self.models.matcher, ranker_of(version.weights))

    def clip(self, row: Record, span: Span | None = None) -> Clip:
        """Return a stored clip, or another span of its video."""
        start, end = span or (row.start, row.end)
        return Clip(
            row.fingerprint[:32],
            start,
            end,
            lambda times: self._read_frames(self.project.playable(row), tuple(times)),
        )
