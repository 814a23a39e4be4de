"""A vision-language model, seen as frames and text that go into a token tree."""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from transformers import AutoModelForImageTextToText, AutoProcessor

from gpn.device import Device
from gpn.errors import ModelError
from gpn.feature_cache import FRAMES_PER_CLIP, FeatureCache
from gpn.hub import ModelFiles
from gpn.packed_layers import pack_linear_layers
from gpn.pretrained.adapters import adapted_layers
from gpn.pretrained.attention import CPU_ATTENTION
from gpn.pretrained.token_tree import ROOT, TokenTree
from gpn.records import Clip

_TEXT_SLOT = "TEXT_SLOT"


class LanguageModel:
    def __init__(self, files: ModelFiles, *, device: Device, cache_folder: Path) -> None:
        self.identity = files.identity
        self.device = device
        self.processor = AutoProcessor.from_pretrained(files.folder)
        self.model = AutoModelForImageTextToText.from_pretrained(
            files.folder, dtype=device.dtype, attn_implementation="sdpa"
        )
        self.model.to(device.torch_device).requires_grad_(False)
        layer_kinds = getattr(self.model.config.get_text_config(), "layer_types", None) or ()
        if not set(layer_kinds) <= {"full_attention", "sliding_attention"}:
            # A mask cannot keep pairs apart in a layer that carries state along the sequence.
            raise ModelError(f"The model in {files.folder} has layers other than attention.")
        if not device.is_gpu:
            self.model.set_attn_implementation(CPU_ATTENTION)
        head = self.model.get_output_embeddings()
        learning = [*adapted_layers(self.model.get_decoder()).values(), head]
        pack_linear_layers(self.model, device, learning=learning, sensitive=[head])
        self.frames = FeatureCache(cache_folder / files.identity, self._encode_frames)
        self.piece = cache(lambda token: self.processor.tokenizer.decode([token]))

        content = [{"type": "image"}, {"type": "text", "text": _TEXT_SLOT}]
        template = self.processor.apply_chat_template(
            [{"role": "user", "content": content}], add_generation_prompt=True
        )
        before_text, after_text = template.split(_TEXT_SLOT)
        self._opening, self._after_frames = (
            self._markup(part) for part in before_text.split(self.processor.image_token)
        )
        self.handover = self._markup(after_text)  # ends the user's turn and starts the model's
        self.reply_gap = "" if after_text[-1].isspace() else " "
        self.end_tokens = set(self.processor.tokenizer.all_special_ids)
        self.end_token: int = self.processor.tokenizer.eos_token_id

    def tokens(self, text: str) -> list[int]:
        """Tokenise text as text, even where it spells a control token."""
        return self.processor.tokenizer.encode(
            text, add_special_tokens=False, split_special_tokens=True
        )

    def text(self, tokens: Sequence[int]) -> str:
        return self.processor.tokenizer.decode(tokens)

    def tree(self) -> TokenTree:
        return TokenTree(self.model)

    def show(self, tree: TokenTree, frames: Mapping[str, Tensor]) -> int:
        """Open the user's turn with these embedded frames, by name; return the node reached."""
        node = tree.extend(ROOT, self._opening)
        for name, embeddings in frames.items():
            node = tree.attach(node, name, embeddings)
        return tree.extend(node, self._after_frames)

    def _markup(self, text: str) -> list[int]:
        return self.processor.tokenizer.encode(text, add_special_tokens=False)

    def _encode_frames(self, clip: Clip) -> Tensor:
        frames = clip.read_frames(clip.times(FRAMES_PER_CLIP))
        if self.model.device.type == "cpu":  # one frame at a time stays in the processor's cache
            return torch.cat([self.embed([frame]) for frame in frames])
        return self.embed(frames)

    @torch.no_grad()
    def embed(self, frames: Sequence[NDArray[np.uint8]]) -> Tensor:
        """Return each frame as the decoder's input embeddings, [frames, T, D]."""
        image_processor = self.processor.image_processor
        whole_frames = {}
        if hasattr(image_processor, "do_image_splitting"):
            # Tiles cost 17 times as much, and so does enlarging a frame to be cut into them.
            whole_frames = {"do_image_splitting": False, "size": image_processor.max_image_size}
        inputs = self.processor(
            text=[self.processor.image_token] * len(frames),
            images=[[frame] for frame in frames],
            input_data_format="channels_last",
            add_special_tokens=False,
            return_tensors="pt",
            **whole_frames,
        ).to(self.model.device, self.model.dtype)
        pictures = {
            name: value for name, value in inputs.items() if name.startswith(("pixel_", "image_"))
        }
        features = self.model.get_image_features(**pictures).pooler_output
        embeddings = self.model.get_input_embeddings()(inputs.input_ids)
        slots = inputs.input_ids == self.model.config.image_token_id
        embeddings[slots] = torch.cat(list(features)).flatten(0, -2).to(embeddings.dtype)
        return embeddings
