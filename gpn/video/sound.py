"""Reading the sound of a playable video."""

from contextlib import suppress
from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray

from gpn.records import SAMPLES_PER_SECOND
from gpn.video.decoding import open_video

MOST_SECONDS = 120
_SILENCE = 0.002  # of full scale


def read_sound(path: Path, start: float, end: float) -> NDArray[np.float32] | None:
    """Return the span's first two minutes in mono, or None if nothing can be heard."""
    sound = np.zeros(round(min(end - start, MOST_SECONDS) * SAMPLES_PER_SECOND), np.float32)
    with open_video(path) as (container, _), suppress(av.InvalidDataError):  # silence from there on
        if not container.streams.audio:
            return None
        if start:
            container.seek(int(start * av.time_base))
        resampler = av.AudioResampler("flt", "mono", SAMPLES_PER_SECOND)
        for part in (p for frame in container.decode(audio=0) for p in resampler.resample(frame)):
            first = round(((part.time or 0) - start) * SAMPLES_PER_SECOND)
            if first >= len(sound):
                break
            samples = part.to_ndarray()[0, max(0, -first) : len(sound) - first]
            sound[max(0, first) :][: len(samples)] = samples
    return sound if np.abs(sound).max(initial=0) > _SILENCE else None
