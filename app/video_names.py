"""Which of the project's videos a record means. Research sets leave out folders and endings."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from pathlib import PurePosixPath

from app.errors import AppError
from app.formats.shared import stem, without_ending


@lru_cache(maxsize=2**16)
def video_key(name: str) -> str:
    """Return what all the spellings of one video have in common."""
    return re.sub(r"^v_|^vid(eo)?(?=[0-9]+$)", "", stem(name.replace("\\", "/")))


def means(written: str, name: str) -> bool:
    """The keys must match, and so must whatever folders and ending both of them give."""
    written = written.replace("\\", "/")
    folders = (PurePosixPath(each).parent.parts[::-1] for each in (written, name))
    ending = written.removeprefix(without_ending(written)).lower()
    return (
        video_key(written) == video_key(name)
        and all(ours == theirs for ours, theirs in zip(*folders, strict=False))
        and (not ending or (name.lower().endswith(ending) and stem(written) == stem(name)))
    )


class VideoNames:
    def __init__(self, names: Iterable[str]) -> None:
        self._by_key = defaultdict(list)
        for name in names:
            self._by_key[video_key(name)].append(name)

    def find(self, written: str, place: str) -> str | None:
        alike = self._by_key.get(video_key(written), [])
        found = [written] if written in alike else [name for name in alike if means(written, name)]
        if len(found) > 1:
            raise AppError(
                f"{place}: {written} could be {found[0]} or {found[1]}. Give its folder and ending."
            )
        return found[0] if found else None
