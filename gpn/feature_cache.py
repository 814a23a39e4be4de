"""Encoded frames on disk, so that each clip is encoded once per model."""

import json
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import Tensor

from gpn.files import atomic_path
from gpn.records import Clip

FRAMES_PER_CLIP = 5


class FeatureCache:
    def __init__(self, folder: Path, encode: Callable[[Clip], Tensor]) -> None:
        self.folder = folder
        self._encode = encode
        self.get = lru_cache(maxsize=128)(self._read_or_encode)

    def _read_or_encode(self, clip: Clip) -> Tensor:
        path = self.folder / clip.key[:2] / f"{clip.key}.safetensors"
        try:
            return load(path.read_bytes())["features"]
        except (FileNotFoundError, SafetensorError):
            features = self._encode(clip).cpu().contiguous()
        with atomic_path(path) as scratch:
            scratch.write_bytes(save({"features": features}))
        return features


def cached_json(folder: Path, compute: Callable[[Clip], Any]) -> Callable[[Clip], Any]:
    """Keep text that a model wrote about each clip beside the features."""
    cache = FeatureCache(
        folder, lambda clip: torch.tensor(list(json.dumps(compute(clip)).encode())).byte()
    )
    return lambda clip: json.loads(cache.get(clip).numpy().tobytes())
