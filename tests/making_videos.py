"""Videos in which every frame shows its own number, and which way is up."""

from fractions import Fraction

import av
import numpy as np

WIDTH, HEIGHT = 160, 120


def numbered(index):
    """Grey in steps of 2, with a red corner at the top left."""
    picture = np.full((HEIGHT, WIDTH, 3), 2 * index % 256, np.uint8)
    picture[:30, :40] = (255, 0, 0)
    return picture


def number_in(picture):
    height, width, _ = picture.shape
    return round(float(picture[height // 2, width // 2].mean()) / 2)


def red_corner(picture):
    corners = {
        "top left": picture[4, 4],
        "top right": picture[4, -5],
        "bottom left": picture[-5, 4],
        "bottom right": picture[-5, -5],
    }
    return max(corners, key=lambda name: int(corners[name][0]) - int(corners[name][1]))


def write_video(
    path,
    times=None,
    *,
    codec="libx264",
    rate=30,
    draw=numbered,
    tags=None,
    sound_from=None,
    adjust=lambda stream: None,
):
    times = [Fraction(index) / rate for index in range(120)] if times is None else times
    path.parent.mkdir(parents=True, exist_ok=True)
    options = {"movflags": "+faststart"} if path.suffix.lower() == ".mp4" else {}
    with av.open(str(path), "w", options=options) as output:
        output.metadata.update(tags or {})
        quality = {"crf": "10", "g": "300"} if codec == "libx264" else {"qmax": "2"}
        tick = 1 / Fraction(rate)
        stream = output.add_stream(codec, rate, quality, time_base=tick)
        stream.width, stream.height = WIDTH, HEIGHT
        adjust(stream)
        if sound_from is not None:
            _write_tone(output, sound_from)
        for index, time in enumerate(times):
            frame = av.VideoFrame.from_ndarray(draw(index), "rgb24")
            frame.pts, frame.time_base = round(time / tick), tick
            output.mux(stream.encode(frame))
        output.mux(stream.encode(None))
    return path


def write_sound_only(path):
    with av.open(str(path), "w") as output:
        _write_tone(output, 0)
    return path


def _write_tone(output, silent_seconds):
    stream = output.add_stream("aac", 44_100, layout="mono")
    clock = np.arange(4 * 44_100) / 44_100
    wave = (np.sin(2 * np.pi * 440 * clock) * (clock >= silent_seconds) / 2).astype(np.float32)
    frame = av.AudioFrame.from_ndarray(wave[None], "fltp", "mono")
    frame.sample_rate, frame.pts = 44_100, 0
    output.mux(stream.encode(frame) + stream.encode(None))


def trim_without_encoding(source, target, seconds):
    """As `ffmpeg -ss SECONDS -i SOURCE -c copy`: all frames stay, and an edit hides the first."""
    with av.open(str(source)) as reader, av.open(str(target), "w") as output:
        stream = output.add_stream_from_template(reader.streams.video[0])
        for packet in reader.demux(video=0):
            if packet.size:
                shift = round(seconds / packet.time_base)
                packet.pts, packet.dts = packet.pts - shift, packet.dts - shift
                packet.stream = stream
                output.mux(packet)
    return target
