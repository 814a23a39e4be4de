"""Finding the video files among the paths that the owner named."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from app.storage import SIGNS_OF_A_PROJECT
from app.video_names import VIDEO_ENDING


@dataclass
class Found:
    names: dict[Path, str] = field(default_factory=dict)  # relative to the folder that was named
    other_files: int = 0
    unreadable_folders: list[OSError] = field(default_factory=list)


def find_videos(paths: Sequence[Path]) -> Found:
    """A file that is named is always tried. In folders, files are chosen by their ending."""
    found = Found()
    for path in paths:
        if path.is_dir():
            _search(path, found)
        else:
            found.names.setdefault(path, path.name)
    return found


def _search(root: Path, found: Found) -> None:
    visited = set()
    walk = os.walk(root, onerror=found.unreadable_folders.append, followlinks=True)
    for folder, subfolders, files in walk:
        real = Path(folder).resolve()
        if real in visited:  # links may form a loop
            subfolders.clear()
            continue
        visited.add(real)
        # A project's playable copies are not new videos.
        own = ("media", "scratch", "uploads") if SIGNS_OF_A_PROJECT.intersection(files) else ()
        subfolders[:] = sorted(n for n in subfolders if not n.startswith(".") and n not in own)
        for path in (Path(folder, name) for name in sorted(files) if not name.startswith(".")):
            if VIDEO_ENDING.fullmatch(path.suffix):
                found.names.setdefault(path, path.relative_to(root).as_posix())
            else:
                found.other_files += 1
