"""The project's models, loaded once, and its clips as the models see them."""

from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from app.project import Project
from db import clips, facts, versions
from db.database import Record
from gpn.agreement import DEFAULT_WEIGHTS, Ranker
from gpn.errors import ModelError, VideoError
from gpn.records import Clip, Cue, Pair, Report, Span, report_nothing
from gpn.video import subtitles
from gpn.video.frames import read_frames
from gpn.video.sound import read_sound

if TYPE_CHECKING:
    from gpn.dialog.agents import Agents
    from gpn.draft_server import DraftServer
    from gpn.models import Models
    from gpn.proposer import Proposer

_MOST_USELESS_REPLIES = 3  # in a row; fewer cost only those clips' extra drafts


def ranker_of(backbone: str, weights: dict[str, float] | None) -> Ranker:
    return Ranker(weights or DEFAULT_WEIGHTS[backbone])


class ModelService:
    def __init__(self, project: Project, report: Report = report_nothing) -> None:
        self.project = project
        self.report = report  # told of downloads and loading
        self._loaded: dict[str, tuple[int, Any]] = {}
        self._useless_replies = 0
        # Several models read a clip's frames, or its ends, one after the other.
        self._read_frames = lru_cache(maxsize=2)(read_frames)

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

    def live_version(self, backbone: str | None = None) -> Record:
        line = self.project.lines[backbone] if backbone else self.project.line
        with self.project.db.read() as connection:
            return versions.live(connection, line)

    def proposer(self, version: Record) -> "Proposer":
        network = self._load(version)
        from gpn.proposer import Proposer

        return Proposer(network, ranker_of(version.backbone, version.weights))

    def agents(self, version: Record) -> "Agents":
        return self._load(version)

    def _load(self, version: Record) -> Any:
        backbone = self.models.either_backbone(version.backbone)
        # Taken out first: a load that fails may have half replaced the old one.
        loaded = self._loaded.pop(version.backbone, None)
        if loaded is None or loaded[0] != version.id:
            loaded = version.id, backbone.load(self.project.version_folder(version))
        self._loaded[version.backbone] = loaded
        return loaded[1]

    def server_drafts(self, clip: Clip, name: str) -> list[Pair]:
        """Return what the owner's server proposes, if the settings name one."""
        if not self.project.settings.server_url:
            return []
        drafts = self._server.draft(clip)
        self._useless_replies = 0 if drafts else self._useless_replies + 1
        if self._useless_replies >= _MOST_USELESS_REPLIES:
            raise ModelError(
                f"The server's last {self._useless_replies} replies held no pairs, the last for "
                f"{name}. Check that its model reads pictures and can write JSON."
            )
        return drafts

    @cached_property
    def _server(self) -> "DraftServer":
        from gpn.draft_server import DraftServer

        settings = self.project.settings
        return DraftServer(
            settings.server_url,
            settings.server_model,
            settings.question_types,
            seconds=settings.server_seconds,
        )

    def clip(self, row: Record, span: Span | None = None) -> Clip:
        """Return a stored clip, or another span of its video."""
        start, end = span or (row.start, row.end)
        return Clip(
            row.fingerprint[:32],
            start,
            end,
            lambda times: self._read_frames(self.project.playable(row), tuple(times)),
            cache(lambda: self._subtitles(row)),
            lambda: read_sound(self.project.playable(row), start, end),
        )

    def encoded(self, backbone: str, row: Record, span: Span | None = None) -> Clip | None:
        """Return the clip with its features cached, or set it aside if it cannot be read."""
        clip = self.clip(row, span)
        try:
            self.project.playable(row)  # cached features are not all that is read
            self.models.either_backbone(backbone).encode(clip)
        except VideoError as error:
            self.set_aside(row, error)
            return None
        return clip

    def set_aside(self, row: Record, error: VideoError) -> None:
        with self.project.db.write() as connection:
            clips.change(connection, row.id, error=str(error))

    @cached_property
    def _collection_subtitles(self) -> dict[str, list[Cue]]:
        name = self.project.settings.subtitles
        return subtitles.from_tvqa(self.project.folder / Path(name).expanduser()) if name else {}

    def _subtitles(self, row: Record) -> list[Cue]:
        own = subtitles.beside(self.project.folder / row.source)
        return own or self._collection_subtitles.get(Path(row.name).stem, [])
