"""From any file to a playable video and its clips."""

import math
from collections.abc import Callable
from pathlib import Path

from gpn.errors import VideoError
from gpn.video.frames import filmstrip
from gpn.video.orders import Order, PreparedVideo
from gpn.video.playable import make_playable
from gpn.video.probe import Probe, probe
from gpn.video.shots import MAX_CLIP_SECONDS, cut, shot_changes

MAX_HOURS = 48
_SMALL_BYTES = 10**9
_LONG_SECONDS = 300
_OPENING_SECONDS = 75  # the longest clip, and the shortest after it


def prepare(order: Order, on_progress: Callable[[float], None]) -> PreparedVideo:
    """Of a long video, the first order gives only the first clip. Progress runs from 0 to 1."""
    facts = probe(order.source)
    if order.source.stat().st_size > _SMALL_BYTES:  # in a small file, such a header is just wrong
        _check_length(facts.stated_seconds)
    opening = order.cut_long and not order.done_until and facts.stated_seconds > _LONG_SECONDS
    until = _OPENING_SECONDS if opening else math.inf

    def report(seconds: float) -> None:
        on_progress(min(1.0, seconds / max(facts.stated_seconds, 1)))

    def describe(playable: Path, timing: Probe, *, damaged: bool) -> PreparedVideo:
        duration = round(timing.stated_seconds, 3)
        _check_length(duration)
        spans = [(0.0, duration)]
        if order.done_until or (order.cut_long and duration > MAX_CLIP_SECONDS):
            changes = [round(time, 3) for time in shot_changes(playable, report, until)]
            spans = cut(duration, changes, order.done_until)[: 1 if opening else None]
        strips = {}
        for span in spans:
            strips[span] = filmstrip(playable, *span)
            report(span[1])  # a sign of life
        return PreparedVideo(
            width=facts.width,
            height=facts.height,
            duration=duration,
            frame_seconds=timing.frame_seconds,
            copied=playable != order.source,
            damaged=damaged and not opening,
            partial=opening,
            clips=strips,
        )

    if not facts.needs_copy:
        try:
            return describe(order.source, facts, damaged=False)
        except VideoError:
            pass  # damage that the header hid: a copy keeps what can be decoded
    copy = order.opening_copy if opening else order.copy
    damaged = make_playable(order.source, copy, facts, report, (0, until))
    return describe(copy, probe(copy), damaged=damaged)


def _check_length(seconds: float) -> None:
    if seconds > MAX_HOURS * 3600:
        raise VideoError(f"The video lasts more than {MAX_HOURS} hours. Split it.")
