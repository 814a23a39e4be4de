"""From any file to a playable video and its clips."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from gpn.errors import VideoError
from gpn.records import Span
from gpn.video.frames import filmstrip
from gpn.video.playable import make_playable
from gpn.video.probe import Probe, probe
from gpn.video.shots import MAX_CLIP_SECONDS, cut, shot_changes

MAX_HOURS = 48
_SMALL_BYTES = 10**9


@dataclass(frozen=True)
class PreparedVideo:
    width: int
    height: int
    duration: float
    frame_seconds: float
    copied: bool
    damaged: bool
    clips: dict[Span, bytes]  # each with its filmstrip


def prepare(
    source: Path, copy: Path, *, cut_long: bool, on_progress: Callable[[float], None]
) -> PreparedVideo:
    """Probe `source`, and write `copy` only if a browser needs one. Progress runs from 0 to 1."""
    facts = probe(source)
    if source.stat().st_size > _SMALL_BYTES:  # in a small file, such a header is just wrong
        _check_length(facts.stated_seconds)

    def report(seconds: float) -> None:
        on_progress(min(1.0, seconds / max(facts.stated_seconds, 1)))

    def describe(playable: Path, timing: Probe, *, damaged: bool) -> PreparedVideo:
        duration = round(timing.stated_seconds, 3)
        _check_length(duration)
        spans = [(0.0, duration)]
        if cut_long and duration > MAX_CLIP_SECONDS:
            spans = cut(duration, [round(time, 3) for time in shot_changes(playable, report)])
        strips = {}
        for span in spans:
            strips[span] = filmstrip(playable, *span)
            on_progress(1.0)  # a sign of life
        return PreparedVideo(
            width=facts.width,
            height=facts.height,
            duration=duration,
            frame_seconds=timing.frame_seconds,
            copied=playable == copy,
            damaged=damaged,
            clips=strips,
        )

    if not facts.needs_copy:
        try:
            return describe(source, facts, damaged=False)
        except VideoError:
            pass  # damage that the header hid: a copy keeps what can be decoded
    damaged = make_playable(source, copy, facts, report)
    return describe(copy, probe(copy), damaged=damaged)


def _check_length(seconds: float) -> None:
    if seconds > MAX_HOURS * 3600:
        raise VideoError(f"The video lasts more than {MAX_HOURS} hours. Split it.")
