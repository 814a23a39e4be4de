"""What the compact network sees of a clip."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from PIL import Image
from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import Tensor

from gpn.device import Device
from gpn.feature_cache import FeatureCache
from gpn.files import atomic_path
from gpn.hub import ModelFiles
from gpn.matcher import Matcher
from gpn.records import Clip, Report, report_nothing

PAPER_FRAMES = 20
_DETECTED_FRAMES = 4  # each stands for five of the twenty
_DETECTOR_SIZE = {"shortest_edge": 224, "longest_edge": 400}
_DETECTOR_CONFIDENCE = 0.7
_TEXTS_PER_PASS = 64


@dataclass(frozen=True)
class Features:
    name: str  # stored in each version
    frames: Callable[[Clip], Tensor]  # [F, D]
    objects: Callable[[Clip], Tensor] | None = None  # [F, labels], counts
    texts: Callable[[Sequence[str]], Tensor] | None = None  # [N, D], in the frames' space


def ranking_features(
    matcher: Matcher, cache_folder: Path, report: Report = report_nothing
) -> Features:
    """The embeddings that the ranking computes anyway."""
    path = cache_folder / matcher.files.identity / "texts.safetensors"

    def texts(wanted: Sequence[str]) -> Tensor:
        known: dict[str, Tensor] = {}
        with suppress(FileNotFoundError, SafetensorError):
            known = load(path.read_bytes())
        missing = list(dict.fromkeys(text for text in wanted if f"={text}" not in known))
        for first in range(0, len(missing), _TEXTS_PER_PASS):
            report("Embedding new words", first, len(missing))
            part = missing[first : first + _TEXTS_PER_PASS]
            vectors = matcher.encode_texts(part)
            # The prefix keeps a word from being taken for the file format's own key.
            known |= {f"={text}": row.clone() for text, row in zip(part, vectors, strict=True)}
        if missing:
            with atomic_path(path) as scratch:
                scratch.write_bytes(save(known))
        return torch.stack([known[f"={text}"] for text in wanted])

    return Features(matcher.files.identity, matcher.frames.get, texts=texts)


def paper_features(
    frame_model: ModelFiles, detector: ModelFiles, *, device: Device, cache_folder: Path
) -> Features:
    frames = FeatureCache(cache_folder / frame_model.identity, _FrameEncoder(frame_model, device))
    objects = FeatureCache(cache_folder / detector.identity, _ObjectCounter(detector, device))
    return Features(f"{frame_model.identity} and {detector.identity}", frames.get, objects.get)


@dataclass
class _FrameEncoder:
    """A timm model's last pooling layer."""

    files: ModelFiles
    device: Device

    @cached_property
    def _parts(self) -> tuple[Any, Any]:
        import timm

        with self.files.loading():
            model = timm.create_model(f"local-dir:{self.files.folder}", pretrained=True).eval()
        model.reset_classifier(0)  # type: ignore[operator]
        settings = timm.data.resolve_model_data_config(model)
        # Squashed, not cropped: what is at the edge of a frame gets asked about too.
        transform = timm.data.create_transform(**settings | {"crop_mode": "squash", "crop_pct": 1})
        model.to(self.device.torch_device, self.device.dtype)
        return model.to(memory_format=torch.channels_last), transform

    @torch.no_grad()
    def __call__(self, clip: Clip) -> Tensor:
        model, transform = self._parts
        frames = clip.read_frames(clip.times(PAPER_FRAMES))
        pixels = torch.stack([transform(Image.fromarray(frame)) for frame in frames])
        pixels = pixels.to(self.device.torch_device, self.device.dtype)
        return torch.cat([model(part) for part in pixels.split(5)]).half()


@dataclass
class _ObjectCounter:
    """How many objects of each label a `transformers` detector finds."""

    files: ModelFiles
    device: Device

    @cached_property
    def _parts(self) -> tuple[Any, Any]:
        return self.files.load("AutoModelForObjectDetection", self.device, "AutoImageProcessor")

    @torch.no_grad()
    def __call__(self, clip: Clip) -> Tensor:
        model, processor = self._parts
        share = PAPER_FRAMES // _DETECTED_FRAMES
        frames = clip.read_frames(clip.times(PAPER_FRAMES))[share // 2 :: share]
        inputs = processor(
            frames, size=_DETECTOR_SIZE, input_data_format="channels_last", return_tensors="pt"
        ).to(self.device.torch_device, self.device.dtype)
        found = processor.post_process_object_detection(model(**inputs), _DETECTOR_CONFIDENCE)
        counts = [each["labels"].bincount(minlength=model.config.num_labels) for each in found]
        return torch.stack(counts).repeat_interleave(share, 0).half()
