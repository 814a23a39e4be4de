"""Reading pictures from a playable video."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import av
import cv2
import numpy as np
from numpy.typing import NDArray

from gpn.errors import VideoError
from gpn.video.decoding import open_video
from gpn.video.probe import displayed_size

FILMSTRIP_FRAMES = 10
_SEEK_BEYOND_SECONDS = 3  # nearer than this, decoding onwards beats going back to a keyframe


def read_frames(
    path: Path, times: Sequence[float], *, longest_side: int = 960
) -> list[NDArray[np.uint8]]:
    """Return the RGB picture that a player shows at each of the rising `times`."""
    pictures = []
    with open_video(path) as (container, stream):
        upcoming: Iterator[av.VideoFrame] = container.decode(stream)
        shown, following = None, next(upcoming, None)
        for time in times:
            if following and stream.time_base and time - following.time > _SEEK_BEYOND_SECONDS:
                container.seek(int(time / stream.time_base), stream=stream)
                upcoming = container.decode(stream)
                following = next(upcoming, None)
            while following and (shown is None or following.time <= time + 1e-6):
                shown, following = following, next(upcoming, None)
            if shown is None:
                raise VideoError(f"The video has no frame at {time:.2f} s.")
            width, height = displayed_size(stream, shown)
            shrink = min(1, longest_side / max(width, height))
            small = shown.reformat(
                max(1, round(width * shrink)),
                max(1, round(height * shrink)),
                "rgb24",
                interpolation="AREA",
                threads=1,
            )
            pictures.append(np.ascontiguousarray(small.to_ndarray(), dtype=np.uint8))
    return pictures


def filmstrip(path: Path, start: float, end: float) -> bytes:
    """Return a JPEG of evenly spaced frames, side by side."""
    step = (end - start) / FILMSTRIP_FRAMES
    times = [start + (index + 0.5) * step for index in range(FILMSTRIP_FRAMES)]
    strip = np.hstack(read_frames(path, times, longest_side=128))
    return cv2.imencode(".jpg", strip[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 75])[1].tobytes()
