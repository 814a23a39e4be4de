"""Drawn clips whose contents are known: samples for a new user, and truth for tests."""

import random
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import av
import cv2
import numpy as np
from numpy.typing import NDArray

from gpn.files import atomic_path
from gpn.records import SAMPLES_PER_SECOND

COLORS = {
    "red": (220, 35, 35),
    "yellow": (250, 215, 20),
    "purple": (140, 50, 190),
    "orange": (250, 135, 20),
}
THINGS = ("car", "ball", "balloon")
LANDMARKS = ("house", "tree")
_WIDTH, _HEIGHT, _HORIZON = 480, 270, 170
_DARK, _WOOD = (35, 35, 40), (115, 75, 40)

Canvas = NDArray[np.uint8]


@dataclass(frozen=True)
class Scene:
    thing: str
    color: str
    count: int
    direction: str  # "left" or "right"
    landmark: str
    landmark_x: int

    @classmethod
    def random(cls, seed: int) -> "Scene":
        pick = random.Random(seed)
        return cls(
            thing=pick.choice(THINGS),
            color=pick.choice(list(COLORS)),
            count=pick.randint(1, 3),
            direction=pick.choice(("left", "right")),
            landmark=pick.choice(LANDMARKS),
            landmark_x=pick.randint(70, 340),
        )

    def picture(self, progress: float) -> Canvas:
        """Draw the scene at `progress`, from 0 to 1."""
        canvas = np.empty((_HEIGHT, _WIDTH, 3), np.uint8)
        canvas[:_HORIZON], canvas[_HORIZON:] = (150, 205, 245), (85, 170, 75)
        _disc(canvas, 430, 42, 24, (255, 245, 170))
        _PAINTERS[self.landmark](canvas, self.landmark_x, (235, 230, 220), 0)
        travelled = progress if self.direction == "right" else 1 - progress
        room = _WIDTH - 110 * self.count
        for index in range(self.count):
            x = round(55 + 110 * index + travelled * room)
            _PAINTERS[self.thing](canvas, x, COLORS[self.color], progress)
        return canvas

    def write(self, path: Path, *, seconds: float = 5, frames_per_second: int = 20) -> None:
        write_video(path, self.picture, seconds=seconds, frames_per_second=frames_per_second)


def write_video(
    path: Path,
    picture: Callable[[float], Canvas],
    *,
    seconds: float,
    frames_per_second: int,
    sound: NDArray[np.float32] | None = None,
) -> None:
    count = round(seconds * frames_per_second)
    with (
        atomic_path(path) as scratch,
        av.open(str(scratch), "w", format="mp4", options={"movflags": "+faststart"}) as output,
    ):
        stream = output.add_stream("libx264", frames_per_second, {"preset": "veryfast"})
        stream.width, stream.height = _WIDTH, _HEIGHT
        if sound is not None:
            track = output.add_stream("aac", SAMPLES_PER_SECOND, layout="mono")
            samples = av.AudioFrame.from_ndarray(sound[None], "fltp", "mono")
            samples.sample_rate = SAMPLES_PER_SECOND
            output.mux([*track.encode(samples), *track.encode(None)])
        for index in range(count):
            output.mux(stream.encode(av.VideoFrame.from_ndarray(picture(index / count), "rgb24")))
        output.mux(stream.encode(None))


Color = tuple[int, int, int]


def _disc(canvas: Canvas, x: int, y: int, radius: int, color: Color) -> None:
    cv2.circle(canvas, (x, y), radius, color, -1, cv2.LINE_AA)


def _shape(canvas: Canvas, x: int, corners: list[tuple[int, int]], color: Color) -> None:
    cv2.fillPoly(canvas, [np.array([(x + dx, y) for dx, y in corners])], color, cv2.LINE_AA)


def _car(canvas: Canvas, x: int, color: Color, progress: float) -> None:
    body = [(-48, 232), (-48, 210), (-30, 206), (-18, 186), (18, 186), (30, 206), (48, 210)]
    _shape(canvas, x, [*body, (48, 232)], color)
    _shape(canvas, x, [(-23, 206), (-14, 191), (14, 191), (23, 206)], (215, 235, 250))
    for wheel in (x - 27, x + 27):
        _disc(canvas, wheel, 233, 12, _DARK)
        _disc(canvas, wheel, 233, 5, (200, 200, 200))


def _ball(canvas: Canvas, x: int, color: Color, progress: float) -> None:
    y = round(222 - 70 * abs(np.sin(progress * 4 * np.pi)))
    _disc(canvas, x, y, 28, color)
    _disc(canvas, x - 9, y - 10, 5, (255, 255, 255))


def _balloon(canvas: Canvas, x: int, color: Color, progress: float) -> None:
    y = round(95 + 10 * np.sin(progress * 2 * np.pi))
    cv2.line(canvas, (x, y + 34), (x - 5, y + 105), _DARK, 1, cv2.LINE_AA)
    cv2.ellipse(canvas, (x, y), (28, 36), 0, 0, 360, color, -1, cv2.LINE_AA)
    _shape(canvas, x, [(0, y + 32), (-6, y + 43), (6, y + 43)], color)


def _house(canvas: Canvas, x: int, color: Color, progress: float) -> None:
    _shape(canvas, x, [(-45, 178), (-45, 110), (45, 110), (45, 178)], color)
    _shape(canvas, x, [(-56, 110), (0, 66), (56, 110)], _WOOD)
    _shape(canvas, x, [(8, 178), (8, 134), (32, 134), (32, 178)], _WOOD)
    _shape(canvas, x, [(-33, 150), (-33, 126), (-9, 126), (-9, 150)], (90, 150, 210))


def _tree(canvas: Canvas, x: int, color: Color, progress: float) -> None:
    _shape(canvas, x, [(-9, 180), (-7, 110), (7, 110), (9, 180)], _WOOD)
    for dx, y in ((-24, 102), (24, 102), (0, 74)):
        _disc(canvas, x + dx, y, 32, (35, 115, 50))


_PAINTERS = {"car": _car, "ball": _ball, "balloon": _balloon, "house": _house, "tree": _tree}
