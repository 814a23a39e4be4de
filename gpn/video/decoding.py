"""Opening a video and walking its frames on one time line: seconds from the first shown frame."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Disposition
from av.video.stream import VideoStream

from gpn.errors import VideoError

# Containers only. FFmpeg also opens playlists, which would make it read other files or addresses.
_CONTAINERS = "mov,matroska,avi,asf,flv,gif,mpeg,mpegts,mpegvideo,ogg,mxf,dv,rm,ivf,h264,hevc,m4v"
_SOUND_CONTAINERS = "mp3,wav,flac,aac"  # opened so that they can be refused by name


@contextmanager
def open_video(path: Path) -> Iterator[tuple[InputContainer, VideoStream]]:
    try:
        if path.stat().st_size == 0:
            raise VideoError("The file is empty.")
        options = {"format_whitelist": f"{_CONTAINERS},{_SOUND_CONTAINERS}"}
        container = av.open(str(path.absolute()), options=options, metadata_errors="replace")
    except (FileNotFoundError, PermissionError) as error:
        raise VideoError(f"The file cannot be opened: {error.strerror}.") from error
    except (av.FFmpegError, OSError) as error:
        raise VideoError("The file is not a video, or its header is damaged.") from error
    with container:
        moving = [
            stream
            for stream in container.streams.video
            if not stream.disposition & Disposition.attached_pic
        ]
        if not moving:
            raise VideoError("The file has no video, only sound or a cover picture.")
        if moving[0].codec_context is None:
            raise VideoError("The video's codec is not supported.")
        try:
            yield container, moving[0]
        except av.FFmpegError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):  # while writing its copy
                raise OSError(error.errno, error.strerror) from error
            raise VideoError(f"The video cannot be decoded: {error.strerror}.") from error


def frame_seconds(stream: VideoStream) -> float:
    """Return the usual length of a frame, for files that do not time each one."""
    rate = stream.guessed_rate or stream.average_rate
    return 1 / float(rate) if rate else 1 / 25


class Timeline:
    """Gives decoded frames rising times from zero, whatever their stamps say."""

    def __init__(self, stream: VideoStream, origin: float = 0.0) -> None:
        """With no `origin`, the first frame's stamp is taken."""
        self._usual_length = frame_seconds(stream)
        # AVI has no presentation stamps, so with B-frames the made-up ones come out of order.
        self._by_decoding_order = stream.container.format.name == "avi"
        self._origin = origin
        self.frames = 0
        self.time = 0.0
        self.end = 0.0

    def place(self, frame: av.VideoFrame) -> float:
        stamp = frame.dts if self._by_decoding_order else frame.best_effort_timestamp
        unit = float(frame.time_base or 0)
        if stamp is not None and not self.frames and not self._origin:
            self._origin = stamp * unit
        stamped = -1.0 if stamp is None else stamp * unit - self._origin
        self.time = stamped if stamped > self.time else self.end
        self.end = self.time + (frame.duration * unit or self._usual_length)
        self.frames += 1
        return self.time
