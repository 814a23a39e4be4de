"""Which of the project's videos a record means. Research sets leave out folders and endings."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import NamedTuple

from app.errors import AppError

VIDEO_ENDING = re.compile(
    r"\.(mp4|m4v|mov|qt|mkv|webm|avi|divx|wmv|asf|flv|f4v|gif|mpe?g|m2v|m2ts|mts|ts|vob|3gp|3g2"
    r"|ogv|mxf|dv|rm|rmvb|ivf|h26[45]|hevc)$",
    re.IGNORECASE,
)
_Folders = tuple[str, ...]  # innermost first


class Known(NamedTuple):
    name: str  # in the project
    listed_as: str  # the same, unless this file is a second copy of the video
    source: str


def without_ending(video: str) -> str:
    return VIDEO_ENDING.sub("", video)


def stem(video: str) -> str:
    return without_ending(video.rpartition("/")[2])


@lru_cache(maxsize=2**16)
def video_key(name: str) -> str:
    """Return what all the spellings of one video have in common."""
    return re.sub(r"^(v_)+|^vid(eo)?(?=[0-9]+$)", "", without_ending(_parts(name)[0]))


def distinguishing_keys(spellings: Iterable[str]) -> dict[str, str]:
    """Return each one's key, after any folders that tell it from the others: `cats/1`."""
    paths = {written: (video_key(written), *_parts(written)[1:]) for written in set(spellings)}
    outer = defaultdict(set)
    for path in paths.values():
        for depth in range(1, len(path)):
            outer[path[:depth]].add(path[depth])

    def needed(path: tuple[str, ...]) -> int:
        return max((at for at in range(1, len(path)) if len(outer[path[:at]]) > 1), default=0)

    return {written: "/".join(path[needed(path) :: -1]) for written, path in paths.items()}


def cut_name(video: str, fingerprint: str, start: float, end: float) -> str:
    return f"{stem(video)[:40]}_{fingerprint[:8]}_{start * 1000:.0f}-{end * 1000:.0f}.mp4"


def could_mean(written: str, video: str) -> bool:
    """Say whether this is some spelling of the video, or of a part that was cut out of it."""
    key, own = video_key(written), video_key(video)
    whole, cuts = re.subn(r"_[0-9a-f]{8}_[0-9]+-[0-9]+$", "", key)
    return key == own or bool(cuts and own.startswith(whole))


class VideoNames:
    def __init__(self, videos: Iterable[Known]) -> None:
        self._names: dict[str, str] = {}
        self._by_key = defaultdict(list)
        for video in videos:
            self._names[video.listed_as] = video.name
            for key in {video_key(video.listed_as), video_key(video.source)}:
                self._by_key[key].append(video)
        self._by_folders = cache(self._index)

    def fitting(self, written: str, key: str = "") -> list[str]:
        """Return the videos that share the most folders with it. Those in `key` must be shared."""
        if written in self._names:
            return [self._names[written]]
        file, folders = _parts(written)[0], _parts(written)[1:]
        for depth in range(len(folders), key.count("/") - 1, -1):
            # Further folders are another machine's, unless the video's own name has them too.
            alike = self._by_folders(video_key(written), depth < len(folders)).get(folders[:depth])
            if found := {name for name, own in alike or () if _is_file(file, own)}:
                return sorted(found)
        return []

    def find(self, written: str, place: str, key: str = "") -> str | None:
        found = self.fitting(written, key)
        if len(found) > 1:
            raise AppError(
                f"{place}: {written} could be {found[0]} or {found[1]}. Give its folder and ending."
            )
        return found[0] if found else None

    def require(self, written: str, place: str) -> str:
        if not (name := self.find(written, place)):
            raise AppError(f"{place}: the project has no video {written}. Add it first.")
        return name

    def _index(self, key: str, whole_names: bool) -> dict[_Folders, list[tuple[str, str]]]:
        index = defaultdict(list)
        for video in self._by_key.get(key, ()):
            least = len(_parts(video.listed_as)) if whole_names else 1
            for path in map(_parts, (video.listed_as, video.source)):
                for length in range(least, len(path) + 1) if video_key(path[0]) == key else ():
                    index[path[1:length]].append((video.name, path[0]))
        return index


def _parts(path: str) -> tuple[str, ...]:
    """Return the file's name and then its folders. A Mac's disk spells accents its own way."""
    parts = re.split(r"[/\\]", unicodedata.normalize("NFC", path))
    return tuple(part for part in reversed(parts) if part not in ("", ".")) or (path,)


def _is_file(written: str, file: str) -> bool:
    """A name that gives an ending must give the whole file name."""
    name = without_ending(written)
    return name == written or (name == without_ending(file) and written.lower() == file.lower())
