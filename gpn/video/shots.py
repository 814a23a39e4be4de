"""Cutting a long video into clips at its shot changes."""

from collections.abc import Callable, Sequence
from pathlib import Path

import cv2
from av.video.reformatter import VideoReformatter

from gpn.records import Span
from gpn.video.decoding import open_video

MIN_CLIP_SECONDS = 10.0
MAX_CLIP_SECONDS = 60.0
_PREFERRED_SECONDS = 30.0
_SHOT_CHANGE = 0.35  # Hellinger distance between the colours of neighbouring frames


def shot_changes(path: Path, on_progress: Callable[[float], None], until: float) -> list[float]:
    """Return the time of the first frame of each new shot."""
    changes, previous = [], None
    with open_video(path) as (container, stream):
        stream.codec_context.thread_type = "AUTO"
        shrinker = VideoReformatter()
        for frame in container.decode(stream):
            if frame.time > until:
                break
            small = shrinker.reformat(frame, 64, 36, "rgb24", threads=1).to_ndarray()
            colours = cv2.calcHist([small], [0, 1, 2], None, [6] * 3, [0, 256] * 3)
            if previous is not None and (
                cv2.compareHist(previous, colours, cv2.HISTCMP_HELLINGER) > _SHOT_CHANGE
            ):
                changes.append(frame.time)
            previous = colours
            on_progress(frame.time)
    return changes


def cut(duration: float, changes: Sequence[float], start: float = 0.0) -> list[Span]:
    """Cover the video from `start` with clips of 10 to 60 s. One of up to a minute stays whole."""
    if duration - start <= MAX_CLIP_SECONDS:
        return [(start, duration)] if duration > start else []
    spans: list[Span] = []
    while True:
        latest = min(start + MAX_CLIP_SECONDS, duration - MIN_CLIP_SECONDS)
        possible = [time for time in changes if start + MIN_CLIP_SECONDS <= time <= latest]
        left = duration - start
        if left <= _PREFERRED_SECONDS or (left <= MAX_CLIP_SECONDS and not possible):
            return [*spans, (start, duration)]
        aim = start + _PREFERRED_SECONDS
        end = min(possible, key=lambda time: abs(time - aim), default=aim)
        spans.append((start, end))
        start = end
