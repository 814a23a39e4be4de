"""Making the small H.264 and AAC copy that both the browser and the models read."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache
from pathlib import Path
from typing import Any

import av
from av.audio.stream import AudioStream
from av.container import InputContainer, OutputContainer
from av.video.frame import PictureType
from av.video.stream import VideoStream

from gpn.errors import VideoError
from gpn.files import atomic_path
from gpn.records import Span
from gpn.video.decoding import Timeline, open_video
from gpn.video.probe import Probe, probe

_LONGEST_SIDE = 960
_TICK = Fraction(1, 90_000)
_SHORTEST_FRAME_SECONDS = 1 / 65
_KEYFRAME_SECONDS = 2  # a seek decodes from the keyframe before it
_SAMPLE_RATE = 48_000
_BT709 = 1
_ROUNDING = 0.001  # of a clip's start and end
_INTERLEAVING_SECONDS = 2  # by which a file may keep its sound behind its pictures


def cut_out(playable: Path, target: Path, start: float, end: float) -> None:
    """Write a span as a video of its own. It begins with the picture that is shown at `start`."""
    facts = _probe_once(playable, playable.stat().st_mtime_ns)
    make_playable(playable, target, facts, lambda _: None, (start, end))


@lru_cache(maxsize=64)
def _probe_once(path: Path, modified_ns: int) -> Probe:
    return probe(path)  # which goes through the whole file


def make_playable(
    source: Path,
    target: Path,
    facts: Probe,
    on_progress: Callable[[float], None],
    span: Span = (0, math.inf),
) -> bool:
    """Write an upright copy with no tags; return whether the source was damaged.

    A `span` may start after 0 only in a source that is itself playable.
    """
    start, end = span
    with (
        open_video(source) as (container, video),
        atomic_path(target) as scratch,
        av.open(str(scratch), "w", format="mp4", options={"movflags": "+faststart"}) as output,
    ):
        video.codec_context.thread_type = "AUTO"
        picture = _PictureTrack(output, video, facts, span)
        audio = next((each for each in container.streams.audio if each.codec_context), None)
        origin = start or _first_frame_stamp(source)
        sound = _SoundTrack(output, origin, end - start) if audio else None
        damage: list[av.FFmpegError] = []
        if start:
            container.seek(int(start * av.time_base))
        frames = _decode(container, [video, audio] if audio else [video], damage)
        for frame in _from(start, frames) if start else frames:
            if isinstance(frame, av.VideoFrame):
                picture.write(frame)
                on_progress(picture.timeline.time)
            elif sound:
                sound.write(frame)
            if picture.timeline.time > end - start + _INTERLEAVING_SECONDS:
                break
        if not picture.timeline.frames:
            raise VideoError("No frame of the video can be decoded.")
        picture.finish()
        if sound:
            sound.finish()
        # A stated length may be that of the sound, and may count from before the first frame.
        reached = max(origin, 0) + max(picture.timeline.end, sound.end if sound else 0)
        return bool(damage) or reached < facts.stated_seconds * 0.9 - 0.5


def _decode(
    container: InputContainer,
    streams: list[VideoStream | AudioStream],
    damage: list[av.FFmpegError],
) -> Iterator[av.VideoFrame | av.AudioFrame]:
    """Yield what can be decoded, and note in `damage` what cannot."""
    try:
        for packet in container.demux(streams):
            try:
                yield from packet.decode()  # type: ignore[misc]
            except av.FFmpegError as error:
                damage.append(error)
    except av.FFmpegError as error:
        damage.append(error)


def _from(start: float, frames: Iterator[Any]) -> Iterator[Any]:
    """Drop the pictures before the one that is on screen at `start`."""
    shown: list[av.VideoFrame] = []
    for frame in frames:
        if not isinstance(frame, av.VideoFrame):
            yield frame
        elif frame.time <= start + _ROUNDING:
            shown = [frame]
        else:
            yield from (*shown, frame)
            shown = []
    yield from shown


def _first_frame_stamp(source: Path) -> float:
    with open_video(source) as (container, stream):
        return next(container.decode(stream)).time or 0.0


class _PictureTrack:
    def __init__(
        self, output: OutputContainer, source: VideoStream, facts: Probe, span: Span
    ) -> None:
        self.timeline = Timeline(source, span[0])
        self._length = span[1] - span[0]
        self._output = output
        self._facts = facts
        shrink = min(1, _LONGEST_SIDE / max(facts.width, facts.height))
        self._size = [max(2, round(side * shrink / 2) * 2) for side in (facts.width, facts.height)]
        # Without B-frames packets leave in the order shown, and each lasts until the next.
        options = {"crf": "24", "preset": "veryfast", "bf": "0"}
        rate = Fraction(1 / facts.frame_seconds).limit_denominator(1001)
        self._stream = output.add_stream("libx264", rate, options, time_base=_TICK)
        self._stream.width, self._stream.height = self._size
        context = self._stream.codec_context
        context.thread_type = "AUTO"
        context.colorspace = context.color_primaries = context.color_trc = _BT709
        self._graph: av.filter.Graph | None = None
        self._graph_input: tuple[int, int, str] | None = None
        self._last_time = self._last_keyframe = float("-inf")
        self._held: av.Packet[VideoStream] | None = None

    def write(self, frame: av.VideoFrame) -> None:
        time = self.timeline.place(frame)
        if time - self._last_time < _SHORTEST_FRAME_SECONDS or time >= self._length - _ROUNDING:
            return
        self._last_time = time
        upright = self._filtered(frame)
        upright.pts, upright.time_base = round(time / _TICK), _TICK
        upright.pict_type = PictureType.NONE
        if time - self._last_keyframe >= _KEYFRAME_SECONDS:
            upright.pict_type, self._last_keyframe = PictureType.I, time
        for packet in self._stream.encode(upright):
            self._mux_held(until=packet.pts or 0)
            self._held = packet

    def finish(self) -> None:
        for packet in self._stream.encode(None):
            self._mux_held(until=packet.pts or 0)
            self._held = packet
        self._mux_held(until=round(min(self.timeline.end, self._length) / _TICK))

    def _mux_held(self, until: int) -> None:
        if self._held is not None:
            self._held.duration = max(1, until - (self._held.pts or 0))
            self._output.mux(self._held)

    def _filtered(self, frame: av.VideoFrame) -> av.VideoFrame:
        shape = (frame.width, frame.height, frame.format.name)
        if self._graph is None or shape != self._graph_input:  # streams may change size midway
            self._graph, self._graph_input = av.filter.Graph(), shape
            source = self._graph.add(
                "buffer",
                f"video_size={frame.width}x{frame.height}:pix_fmt={frame.format.name}"
                f":time_base={_TICK}:colorspace={frame.colorspace}:range={frame.color_range}",
            )
            steps = [self._graph.add(*step) for step in self._filters()]
            self._graph.link_nodes(source, *steps, self._graph.add("buffersink")).configure()
        self._graph.vpush(frame)
        return self._graph.vpull()

    def _filters(self) -> Iterator[tuple[str, str | None]]:
        turn = self._facts.orientation
        width, height = self._size[::-1] if turn.transpose else self._size
        if self._facts.is_interlaced:
            yield "field", "top"
        scale = f"{width}:{height}:out_color_matrix=bt709:out_range=tv"
        if self._facts.is_hdr:
            scale += ":out_transfer=bt709:out_primaries=bt709:intent=perceptual"
        yield "scale", scale
        yield "format", "yuv420p"
        if turn.transpose:
            yield "transpose", "cclock_flip"
        if turn.flip_horizontally:
            yield "hflip", None
        if turn.flip_vertically:
            yield "vflip", None
        yield "setsar", "1"
        yield "sidedata", "mode=delete"


class _SoundTrack:
    def __init__(self, output: OutputContainer, origin: float, length: float) -> None:
        self._length = length
        self._output = output
        self._origin = origin
        self.end = 0.0
        self._stream = output.add_stream("aac", _SAMPLE_RATE, layout="stereo", bit_rate=96_000)
        self._graph: av.filter.Graph | None = None

    def write(self, frame: av.AudioFrame) -> None:
        if self._graph is None:
            self._graph = av.filter.Graph()
            self._graph.link_nodes(
                self._graph.add_abuffer(
                    sample_rate=frame.sample_rate,
                    format=frame.format.name,
                    layout=frame.layout.name,
                    time_base=frame.time_base,
                ),
                self._graph.add("asetpts", f"PTS-{self._origin}/TB"),
                # Pads and trims, so that sound keeps to the picture's time line.
                self._graph.add("aresample", f"{_SAMPLE_RATE}:async=1:first_pts=0"),
                self._graph.add("aformat", "sample_fmts=fltp:channel_layouts=stereo"),
                self._graph.add("abuffersink"),
            ).configure()
        self.end = (frame.time or 0) - self._origin
        if self.end < self._length:
            self._encode(self._graph, frame)

    def finish(self) -> None:
        if self._graph is not None:
            self._encode(self._graph, None)
        self._output.mux(self._stream.encode(None))

    def _encode(self, graph: av.filter.Graph, frame: av.AudioFrame | None) -> None:
        # A frame in another layout than the first is refused by the graph, and becomes silence.
        with suppress(av.error.BlockingIOError, av.error.EOFError, av.error.ArgumentError):
            graph.push(frame)
            while True:
                self._output.mux(self._stream.encode(graph.pull()))  # type: ignore[arg-type]
