"""A whole project in one file, and back."""

import re
import tempfile
import zipfile
import zlib
from pathlib import Path

from app.errors import AppError
from app.project import SETTINGS, Project
from app.storage import DATABASE
from db import videos
from gpn.files import atomic_path
from gpn.video import subtitles

# Left out: cached features, which are made again, and the owner's key.
_FOLDERS = ("models", "media", "uploads", "samples")


def back_up(project: Project, target: Path) -> None:
    if target.resolve().is_relative_to(project.folder):
        raise AppError("Put the backup outside the project's folder.")
    with (
        atomic_path(target) as scratch,
        zipfile.ZipFile(scratch, "w", strict_timestamps=False) as archive,
        tempfile.TemporaryDirectory(dir=project.folder) as folder,
    ):
        # The database goes first: every file that it names was written before its row.
        project.db.copy_to(Path(folder, DATABASE))
        archive.write(Path(folder, DATABASE), DATABASE, zipfile.ZIP_DEFLATED)
        # A restored project has a database of its own, and must not open the live one.
        settings = (project.folder / SETTINGS).read_text(encoding="utf-8-sig")
        archive.writestr(SETTINGS, re.sub(r"(?m)^(?=[ \t\"']*database_url\b)", "# ", settings))
        for path in sorted(_own_files(project)):
            if path.is_file() and path.suffix != ".part":
                archive.write(path, path.relative_to(project.folder))
        archive.close()
        project.refuse_to_empty(target, scratch)


def _own_files(project: Project) -> set[Path]:
    with project.db.read() as connection:
        sources = [Path(video.source) for video in videos.ready(connection)]
    inside = [project.folder / source for source in sources if not source.is_absolute()]
    return {
        *(path for name in _FOLDERS for path in (project.folder / name).rglob("*")),
        *inside,
        *(path for video in inside for path in subtitles.places_beside(video)),
    }


def restore(source: Path, folder: Path) -> None:
    """Unpack a backup as a new project. Nothing is ever overwritten."""
    folder = folder.expanduser().resolve()
    if folder.exists() and any(folder.iterdir()):
        raise AppError(f"{folder} is not empty. Restore to a new folder, named with --project.")
    try:
        with zipfile.ZipFile(source) as archive, atomic_path(folder) as scratch:
            archive.getinfo(DATABASE)
            archive.extractall(scratch)
            if folder.exists():
                folder.rmdir()
    except (zipfile.BadZipFile, KeyError, zlib.error, EOFError) as error:
        raise AppError(f"{source} is not a whole ClipQuiz backup.") from error
