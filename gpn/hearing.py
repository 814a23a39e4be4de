"""A clip's sound through Whisper: as features, and as the words that are spoken."""

import json
import math
import zlib
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from more_itertools import sliced
from torch import Tensor
from torch.nn.functional import adaptive_avg_pool1d

from gpn.device import Device
from gpn.feature_cache import FeatureCache, cached_json
from gpn.hub import ModelFiles
from gpn.records import SAMPLES_PER_SECOND, Clip

_WINDOW = 30 * SAMPLES_PER_SECOND  # that Whisper takes at once
_STATES_PER_SECOND = 50
_MOST_STEPS = 16  # one a second, until there are so many
_MOST_TOKENS = 48
# Given music or noise, Whisper makes words up: unsure ones, or the same ones again and again.
_LEAST_LOG_PROB = -0.6
_MOST_COMPRESSION = 1.6


class Hearing:
    """The model is loaded only for a clip with sound that is missing from the cache."""

    def __init__(self, files: ModelFiles, *, device: Device, cache_folder: Path) -> None:
        self.files, self._device = files, device
        self.width: int = json.loads((files.folder / "config.json").read_bytes())["d_model"]
        folder = cache_folder / files.identity
        self.features = FeatureCache(folder, self._encode).get  # [steps, D]; none if silent
        self.speech = cached_json(folder / "speech", self._transcribe)

    @cached_property
    def _parts(self) -> tuple[Any, Any]:
        return self.files.load("WhisperForConditionalGeneration", self._device)

    def _spectra(self, sound: Any) -> Tensor:
        windows = list(sliced(sound, _WINDOW))
        return (
            self._parts[1]
            .feature_extractor(windows, sampling_rate=SAMPLES_PER_SECOND, return_tensors="pt")
            .input_features.to(self._device.torch_device, self._device.dtype)
        )

    @torch.no_grad()
    def _encode(self, clip: Clip) -> Tensor:
        if (sound := clip.read_sound()) is None:
            return torch.zeros(0, self.width).half()
        seconds = len(sound) / SAMPLES_PER_SECOND
        states = self._parts[0].get_encoder()(self._spectra(sound)).last_hidden_state
        heard = states.flatten(0, 1)[: math.ceil(seconds * _STATES_PER_SECOND)].float()
        return adaptive_avg_pool1d(heard.T, min(_MOST_STEPS, math.ceil(seconds))).T.half()

    @torch.no_grad()
    def _transcribe(self, clip: Clip) -> str | None:
        """Return the first words spoken: none if there is other sound only, None if silent."""
        if (sound := clip.read_sound()) is None:
            return None
        model, processor = self._parts
        written = model.generate(
            self._spectra(sound[:_WINDOW]),
            max_new_tokens=_MOST_TOKENS,
            return_dict_in_generate=True,
            output_scores=True,
        )
        text = processor.decode(written.sequences[0], skip_special_tokens=True).strip()
        sureness = torch.cat(written.scores).float().log_softmax(-1).amax(-1).mean()
        compression = len(text.encode()) / len(zlib.compress(text.encode()))
        spoken = len(text.split()) > 2 and text[0].isalnum()  # not "[Music]"
        return text * bool(
            spoken and sureness > _LEAST_LOG_PROB and compression < _MOST_COMPRESSION
        )
