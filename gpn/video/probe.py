"""What a video file holds, and whether a browser can be given it as it is."""

import re
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.video.stream import VideoStream

from gpn.errors import VideoError
from gpn.video.decoding import frame_seconds, open_video

MAX_BITS_PER_SECOND = 4_000_000  # reviewers have slow links
MAX_PIXELS = 8192 * 4320
_HDR_TRANSFERS = (16, 18)  # PQ and HLG, as numbered by ITU-T H.273
_PLACE_TAG = re.compile(r"location|gps|xyz|xmp", re.IGNORECASE)


@dataclass(frozen=True)
class Orientation:
    """What turns a stored picture upright, in this order."""

    transpose: bool = False
    flip_horizontally: bool = False
    flip_vertically: bool = False


@dataclass(frozen=True)
class Probe:
    width: int  # as displayed
    height: int
    orientation: Orientation
    is_hdr: bool
    is_interlaced: bool
    stated_seconds: float  # the header's word, or 0
    frame_seconds: float
    needs_copy: bool


def probe(path: Path) -> Probe:
    with open_video(path) as (container, stream):
        if stream.width * stream.height > MAX_PIXELS:
            raise VideoError(f"At {stream.width}x{stream.height} the picture is larger than 8K.")
        first = next(container.decode(stream), None)
        if first is None:
            raise VideoError("The video has no frames.")
        orientation = _orientation(first)
        size = displayed_size(stream, first)
        is_hdr = first.color_trc in _HDR_TRANSFERS
        seconds = _stated_seconds(container, stream)
        plain = (
            _is_plain_mp4(container, stream)
            and first.format.name in ("yuv420p", "yuvj420p")
            and first.pts == 0
            and not (is_hdr or first.interlaced_frame)
            and orientation == Orientation()
            and path.stat().st_size * 8 <= MAX_BITS_PER_SECOND * max(seconds, 1)
        )
        return Probe(
            *(size[::-1] if orientation.transpose else size),
            orientation=orientation,
            is_hdr=is_hdr,
            is_interlaced=first.interlaced_frame,
            stated_seconds=seconds,
            frame_seconds=frame_seconds(stream),
            needs_copy=not (plain and _shows_every_frame(path)),
        )


def displayed_size(stream: VideoStream, frame: av.VideoFrame) -> tuple[int, int]:
    """Stretch non-square pixels the way browsers do: by enlarging one side."""
    aspect = stream.sample_aspect_ratio or 1
    if aspect >= 1:
        return round(frame.width * aspect), frame.height
    return frame.width, round(frame.height / aspect)


def _orientation(frame: av.VideoFrame) -> Orientation:
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return Orientation()
    # A stored point (x, y) is shown at (a*x + c*y, b*x + d*y).
    a, b, _, c, d = np.frombuffer(bytes(matrix), dtype=np.int32)[:5].tolist()
    if abs(b) > abs(a):
        return Orientation(True, c < 0, b < 0)
    return Orientation(False, a < 0, d < 0)


def _stated_seconds(container: InputContainer, stream: VideoStream) -> float:
    if stream.duration and stream.time_base:
        return float(stream.duration * stream.time_base)
    return (container.duration or 0) / av.time_base


def _is_plain_mp4(container: InputContainer, stream: VideoStream) -> bool:
    sound = container.streams.audio
    tags = [*container.metadata, *(tag for each in container.streams for tag in each.metadata)]
    return (
        "mp4" in container.format.name
        and container.metadata.get("major_brand", "").strip() != "qt"
        and stream.codec_context.name == "h264"
        and len(sound) <= 1
        and all(each.codec_context and each.codec_context.name == "aac" for each in sound)
        and len(container.streams) == 1 + len(sound)  # a data track may hold a route
        and not any(_PLACE_TAG.search(tag) for tag in tags)
    )


def _shows_every_frame(path: Path) -> bool:
    """Say whether the file holds what its header lists, whole, and no edit hides any of it."""
    with open_video(path) as (container, stream):
        count = 0
        for packet in container.demux(stream):
            if packet.is_discard or packet.is_corrupt:
                return False
            count += packet.size > 0
        return count == stream.frames
