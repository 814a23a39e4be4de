"""A project: one folder that holds everything but the source videos, and can be moved."""

import hashlib
import secrets
from collections.abc import Collection
from functools import cached_property, lru_cache
from pathlib import Path

from app.errors import AppError
from app.settings import read_settings, template
from app.storage import open_database
from db import facts, pairs, versions, videos
from db.database import Record
from db.summaries import Summaries
from gpn.errors import VideoError
from gpn.files import atomic_path
from gpn.options import BACKBONES, DEFAULT_BACKBONE, DIALOG_BACKBONES, TRAITS

SETTINGS = "settings.toml"


class Project:
    def __init__(self, folder: Path, backbone: str = "") -> None:
        """`backbone` stands in for the project's own choice, in this process."""
        self.folder = folder.expanduser().resolve()
        self.folder.mkdir(parents=True, exist_ok=True)
        settings_path = self.folder / SETTINGS
        if not settings_path.exists():
            with atomic_path(settings_path) as scratch:
                scratch.write_text(template(), encoding="utf-8")
        self.settings = read_settings(settings_path)
        self.db = open_database(self.folder, self.settings.database_url)
        self.summaries = Summaries(self.db)
        options = self.settings.model_options()
        self.lines = {name: versions.Line(name, options.base_model(name)) for name in TRAITS}
        self._backbone = backbone
        with self.db.read() as connection:
            self.id: str = facts.get(connection, "project_id")
            new = [line for line in self.lines.values() if not versions.of_line(connection, line)]
        for line in new:
            with self.db.write() as connection:
                versions.start_line(connection, line)

        self.features = self.folder / "features"
        self.uploads = self.folder / "uploads"
        self.scratch = self.folder / "scratch"

    @property
    def line(self) -> versions.Line:
        """The versions of the backbone that proposes pairs, and whose pretester scores."""
        return self._chosen("backbone", BACKBONES, DEFAULT_BACKBONE)

    @property
    def dialog_line(self) -> versions.Line:
        return self._chosen("dialog_backbone", DIALOG_BACKBONES, f"{DEFAULT_BACKBONE}-dialog")

    def line_for(self, *, dialog: bool) -> versions.Line:
        return self.dialog_line if dialog else self.line

    def _chosen(self, fact: str, among: Collection[str], default: str) -> versions.Line:
        if self._backbone in among:
            return self.lines[self._backbone]
        with self.db.read() as connection:
            chosen = facts.get(connection, fact)
        return self.lines[chosen if chosen and self.can_propose(chosen) else default]

    def can_propose(self, backbone: str) -> bool:
        if TRAITS[backbone].works_untrained:
            return True
        with self.db.read() as connection:
            return versions.live(connection, self.lines[backbone]).number > 0

    def propose_with(self, backbone: str) -> None:
        if not self.can_propose(backbone):
            raise AppError(f"The {backbone} network has no live version yet. Train it first.")
        with self.db.write() as connection:
            facts.put(
                connection, "backbone" if backbone in BACKBONES else "dialog_backbone", backbone
            )

    @cached_property
    def owner_key(self) -> str:
        path = self.folder / "owner.key"
        if not path.exists() or not path.read_bytes().strip():
            with atomic_path(path) as scratch:
                scratch.touch(mode=0o600)
                scratch.write_text(secrets.token_urlsafe(32), encoding="utf-8")
        return path.read_text(encoding="utf-8").strip()

    def stored_path(self, path: Path) -> str:
        """Spell a path for the database: relative if it will move with the project."""
        inside = path.is_relative_to(self.folder)
        return path.relative_to(self.folder).as_posix() if inside else str(path)

    def playable_copy(self, fingerprint: str) -> Path:
        return self.folder / "media" / fingerprint[:2] / f"{fingerprint}.mp4"

    def opening_copy(self, fingerprint: str) -> Path:
        """A long video's first clip, which is shown while the whole copy is being made."""
        return self.playable_copy(fingerprint).with_suffix(".opening.mp4")

    def filmstrip(self, fingerprint: str, start: float) -> Path:
        return self.playable_copy(fingerprint).with_suffix(f".{round(start * 1000)}.jpg")

    def playable(self, video: Record) -> Path:
        """Return the one file that both reviewers and models are shown."""
        if video.copied:
            return (self.opening_copy if video.partial else self.playable_copy)(video.fingerprint)
        if not self.source_is_intact(video):
            raise VideoError(f"{video.source} has moved or changed. Add it again from where it is.")
        return self.folder / video.source

    def source_is_intact(self, video: Record) -> bool:
        path = self.folder / video.source
        if not path.is_file():
            return False
        status = path.stat()
        # Copying changes a file's date. Nothing else edits the project's own files.
        own = not Path(video.source).is_absolute()
        return status.st_size == video.size and (
            own
            or status.st_mtime_ns == video.modified_ns
            or fingerprint_of(path, status.st_mtime_ns) == video.fingerprint
        )

    def refuse_to_empty(self, target: Path, replacement: Path) -> None:
        """A command that is run in the wrong folder makes a new project, and would wipe a file."""
        if not target.is_file() or target.stat().st_size <= replacement.stat().st_size:
            return
        with self.db.read() as connection:
            if not (videos.find(connection) or pairs.exist(connection)):
                raise AppError(
                    f"The project {self.folder} is empty, so {target.name} was not replaced. "
                    "Name the right one with --project."
                )

    def version_folder(self, version: Record) -> Path | None:
        return self.folder / "models" / f"v{version.number}" if version.number else None


@lru_cache(maxsize=2**14)
def fingerprint_of(path: Path, modified_ns: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
