"""Subtitles: an .srt or .vtt beside a video, or TVQA's file for a whole collection."""

import json
from pathlib import Path

import pysubs2

from gpn.errors import GpnError, VideoError
from gpn.records import Cue

SUFFIXES = (".srt", ".vtt")


def places_beside(video: Path) -> list[Path]:
    return [video.with_suffix(case) for each in SUFFIXES for case in (each, each.upper())]


def beside(video: Path) -> list[Cue]:
    path = next(filter(Path.is_file, places_beside(video)), None)
    if path is None or not path.stat().st_size:
        return []
    try:
        events = pysubs2.SSAFile.from_string(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError, pysubs2.Pysubs2Error) as error:
        raise VideoError(f"{path.name} is not a subtitle file in UTF-8: {error}") from error
    return [Cue(event.start / 1000, event.end / 1000, event.plaintext) for event in events]


def from_tvqa(path: Path) -> dict[str, list[Cue]]:
    """Return the cues of each `vid_name`."""
    cues = {}
    for number, line in enumerate(path.read_bytes().splitlines(), 1):
        try:
            if line.strip():
                record = json.loads(line)
                cues[record["vid_name"]] = [
                    Cue(float(cue["start"]), float(cue["end"]), cue["text"])
                    for cue in record["sub"]
                ]
        except (ValueError, KeyError, TypeError) as error:
            raise GpnError(
                f"{path}, line {number}: not a TVQA subtitle record ({error})."
            ) from error
    return cues
