"""Drawn clips whose middle holds events that the end frames hide, with true dialogs on them."""

import random
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpn.records import SAMPLES_PER_SECOND
from gpn.video.drawing import COLORS, THINGS, Canvas, Scene, write_video

SOUNDS = ("whistle", "hum", "hiss", "")  # the last is silence
_SECONDS = 3
_MIDDLE = (0.2, 0.8)


@dataclass(frozen=True)
class Story:
    scene: Scene  # of the middle. Before and after it, only the landmark is there.
    sound: str
    seed: int

    @classmethod
    def random(cls, seed: int) -> "Story":
        scene = replace(Scene.random(seed), count=1)
        return cls(scene, random.Random(f"sound {seed}").choice(SOUNDS), seed)

    def picture(self, progress: float) -> Canvas:
        hidden = not _MIDDLE[0] < progress < _MIDDLE[1]
        return (replace(self.scene, count=0) if hidden else self.scene).picture(progress)

    def samples(self) -> NDArray[np.float32] | None:
        if not self.sound:
            return None
        chance = np.random.default_rng(self.seed)
        time = np.arange(_SECONDS * SAMPLES_PER_SECOND) / SAMPLES_PER_SECOND
        pitch = (2000 if self.sound == "whistle" else 150) * chance.uniform(0.8, 1.2)
        tone = np.sin(2 * np.pi * pitch * time)
        wave = chance.uniform(-1, 1, len(time)) if self.sound == "hiss" else tone
        during = (_MIDDLE[0] * _SECONDS < time) & (time < _MIDDLE[1] * _SECONDS)
        return (wave * during * chance.uniform(0.2, 0.6)).astype(np.float32)

    def write(self, path: Path) -> None:
        write_video(path, self.picture, seconds=_SECONDS, frames_per_second=5, sound=self.samples())

    def dialog(self, name: str) -> dict[str, Any]:
        """Return an AVSD record. It has no caption, which would give the events away."""
        thing, color, landmark = self.scene.thing, self.scene.color, self.scene.landmark
        heard = f"a {self.sound}" if self.sound else "nothing"
        opening = [
            ("What is there at the start?", f"a {landmark}"),
            ("Is it outdoors?", "yes it is"),
            ("How is the weather?", "it is sunny"),
            ("Are there any people?", "no there are none"),
        ]
        event = [
            ("What appears in the middle?", f"a {thing}"),
            (f"What color is the {thing}?", color),
        ]
        topics = [
            event,
            [("What can you hear?", heard)],
            [(f"Does the {landmark} move?", "no it stays")],
            [("What is on the ground?", "grass")],
        ]
        random.Random(self.seed).shuffle(topics)
        rounds = [*opening, *(each for topic in topics for each in topic), ("Is that all?", "yes")]
        return {
            "image_id": name,
            "dialog": [{"question": question, "answer": answer} for question, answer in rounds],
            "summary": f"A {color} {thing} passes a {landmark} and {heard} is heard.",
        }

    def named_in(self, description: str) -> dict[str, bool]:
        """Say which events a description names, with no rival beside them."""
        said = set(description.lower().replace(".", "").split())
        return {
            "seen": said & {*THINGS, *COLORS} == {self.scene.thing, self.scene.color},
            "heard": said & {*SOUNDS, "nothing"} == {self.sound or "nothing"},
        }
