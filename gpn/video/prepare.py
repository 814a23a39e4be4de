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

    def report(seconds: float) -> None:
        on_progress(min(1.0, seconds / max(facts.stated_seconds, 1)))

    def describe(playable: Path, timing: Probe, *, damaged: bool) -> PreparedVideo:
        duration = round(timing.stated_seconds, 3)
        spans = [(0.0, duration)]
        if cut_long and duration > MAX_CLIP_SECONDS:
            spans = cut(duration, [round(time, 3) for time in shot_changes(playable, report)])
        return PreparedVideo(
            width=facts.width,
            height=facts.height,
            duration=duration,
            frame_seconds=timing.frame_seconds,
            copied=playable == copy,
            damaged=damaged,
            clips={span: filmstrip(playable, *span) for span in spans},
        )

    if not facts.needs_copy:
        try:
            return describe(source, facts, damaged=False)
        except VideoError:
            pass  # damage that the header hid: a copy keeps what can be decoded
    damaged = make_playable(source, copy, facts, report)
    return describe(copy, probe(copy), damaged=damaged)
