"""Frames and texts in one space, by an image-text model. This catches false premises."""

import math
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import normalize

from gpn.device import Device
from gpn.feature_cache import FRAMES_PER_CLIP, FeatureCache
from gpn.hub import ModelFiles
from gpn.packed_layers import pack_linear_layers
from gpn.records import Clip, Pair


class Matcher:
    """The model is loaded only when something is missing from the cache."""

    def __init__(self, files: ModelFiles, *, device: Device, cache_folder: Path) -> None:
        self.files = files
        self._device = device
        self.frames = FeatureCache(cache_folder / files.identity, self._encode_frames)
        self.regions = FeatureCache(self.frames.folder / "regions", self._encode_regions)

    @cached_property
    def _parts(self) -> tuple[Any, Any]:
        model, processor = self.files.load("AutoModel", self._device)
        for tower in (model.text_model, model.vision_model):
            pack_linear_layers(tower.encoder, self._device)
        return model, processor

    def load(self) -> None:
        _ = self._parts

    def similarities(self, clip: Clip, pairs: Sequence[Pair]) -> list[tuple[float, float]]:
        """Return, for each pair, the mean cosine of its frames with its text and its answer."""
        if not pairs:
            return []
        texts = [text for pair in pairs for text in (f"{pair.question} {pair.answer}", pair.answer)]
        cosines = (self.encode_texts(texts) @ self.frames.get(clip).T).view(len(pairs), 2, -1)
        means = (
            cosine[:, clip.frames_within(pair.span, FRAMES_PER_CLIP)].mean(-1).tolist()
            for pair, cosine in zip(pairs, cosines, strict=True)
        )
        return [(whole, answer) for whole, answer in means]

    @torch.no_grad()
    def encode_texts(self, texts: Sequence[str]) -> Tensor:
        """Return unit vectors [len(texts), D]."""
        model, processor = self._parts
        # SigLIP was trained on lower-case text padded to full length, and reads its last position.
        tokens = processor.tokenizer(
            [text.lower() for text in texts],
            padding="max_length",
            max_length=model.config.text_config.max_position_embeddings,
            truncation=True,
            return_tensors="pt",
        ).input_ids.to(self._device.torch_device)
        return normalize(model.get_text_features(tokens).pooler_output.float()).cpu()

    def _encode_frames(self, clip: Clip) -> Tensor:
        return normalize(self._see(clip, clip.times(FRAMES_PER_CLIP)).pooler_output.float())

    @torch.no_grad()
    def _encode_regions(self, clip: Clip) -> Tensor:
        """Return [4, 5, D]: even frames from first to last, each whole and in quarters."""
        first, last = clip.ends().times(2)
        patches = self._see(clip, [first, clip.at(1 / 3), clip.at(2 / 3), last]).last_hidden_state
        grid = patches.unflatten(1, (math.isqrt(patches.shape[1]), -1))
        quarters = (part.flatten(1, 2) for half in grid.chunk(2, 1) for part in half.chunk(2, 2))
        pool = self._parts[0].vision_model.head
        return normalize(torch.stack([*map(pool, (patches, *quarters))], 1).float(), dim=-1).half()

    @torch.no_grad()
    def _see(self, clip: Clip, times: Sequence[float]) -> Any:
        model, processor = self._parts
        pixels = processor.image_processor(
            clip.read_frames(times), input_data_format="channels_last", return_tensors="pt"
        ).pixel_values.to(self._device.torch_device, self._device.dtype)
        return model.get_image_features(pixels)
