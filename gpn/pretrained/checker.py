"""A second model, which answers short questions about single frames. Its mistakes are its own."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby, islice

import torch
from torch import Tensor
from transformers import DynamicCache, EncoderDecoderCache

from gpn.device import Device
from gpn.feature_cache import FRAMES_PER_CLIP
from gpn.hub import ModelFiles
from gpn.pretrained.speedups import pack_linear_layers
from gpn.records import Clip
from gpn.text import content_words

FrameQuestion = tuple[int, str]  # a frame's index, and a question

_MAX_TOKENS = 35  # as BLIP was trained
_QUESTIONS_PER_BATCH = 24
_WORDS_KEPT = 5


@dataclass(frozen=True)
class Reply:
    odds: float  # log-odds of "yes" over "no"
    words: dict[str, float]  # its likeliest first words, best first, with their chances

    def chance_of(self, answer: str) -> float:
        """Its answers are mostly one word, so any word of this answer counts."""
        said = content_words(answer)
        return sum(chance for word, chance in self.words.items() if content_words(word) & said)


class Checker:
    def __init__(self, files: ModelFiles, *, device: Device) -> None:
        self._model, self._processor = files.load("BlipForQuestionAnswering", device)
        pack_linear_layers(self._model)
        self._yes, self._no = (self._tokens(word)[0] for word in ("yes", "no"))
        # At a megabyte a frame, these are not worth keeping on disk.
        self._frames = lru_cache(maxsize=2)(self._encode_frames)

    @torch.no_grad()
    def replies(self, clip: Clip, asked: Sequence[FrameQuestion]) -> dict[FrameQuestion, Reply]:
        read: dict[int, dict[FrameQuestion, Tensor]] = defaultdict(dict)
        # Of like length, so that little of a batch is padding.
        ordered = sorted(set(asked), key=lambda each: (each[0], len(each[1]), each[1]))
        for index, group in groupby(ordered, key=lambda each: each[0]):
            while batch := list(islice(group, _QUESTIONS_PER_BATCH)):
                frame, projected = self._frames(clip)[index]
                states = self._read(frame, projected, [text for _, text in batch])
                for claim, state in zip(batch, states, strict=True):
                    read[len(state)][claim] = state
        # By exact length: in `transformers`, BLIP's cross-attention ignores its padding mask.
        replies: dict[FrameQuestion, Reply] = {}
        for alike in read.values():
            replies |= zip(alike, self._reply(torch.stack(list(alike.values()))), strict=True)
        return replies

    def _read(self, frame: Tensor, projected: DynamicCache, questions: list[str]) -> list[Tensor]:
        asked = self._processor.tokenizer(
            questions,
            padding=True,
            truncation=True,
            max_length=_MAX_TOKENS,
            split_special_tokens=True,
            return_tensors="pt",
        )
        lengths = asked.attention_mask.sum(1).tolist()
        # The frame is a batch of one, whose keys and values are computed once for all questions.
        states = self._model.text_encoder(
            asked.input_ids.to(frame.device),
            asked.attention_mask.to(frame.device),
            encoder_hidden_states=frame[None],
            cache=EncoderDecoderCache(DynamicCache(), projected),
        ).last_hidden_state
        return [state[:length] for state, length in zip(states, lengths, strict=True)]

    def _reply(self, read: Tensor) -> list[Reply]:
        start = torch.full((len(read), 1), self._model.decoder_start_token_id, device=read.device)
        reply = self._model.text_decoder(start, encoder_hidden_states=read, use_cache=False)
        logits = reply.logits[:, 0].float()
        odds, best = (
            logits[:, self._yes] - logits[:, self._no],
            logits.softmax(-1).topk(_WORDS_KEPT),
        )
        spell = self._processor.tokenizer.decode
        return [
            Reply(each, {spell([token]): p for token, p in zip(tokens, chances, strict=True)})
            for each, tokens, chances in zip(
                odds.tolist(), best.indices.tolist(), best.values.tolist(), strict=True
            )
        ]

    def _tokens(self, text: str) -> list[int]:
        return self._processor.tokenizer.encode(text, add_special_tokens=False)

    @torch.no_grad()
    def _encode_frames(self, clip: Clip) -> list[tuple[Tensor, DynamicCache]]:
        pixels = self._processor.image_processor(
            clip.read_frames(clip.times(FRAMES_PER_CLIP)),
            input_data_format="channels_last",
            return_tensors="pt",
        ).pixel_values.to(self._model.device, self._model.dtype)
        # One frame at a time stays in a processor's cache.
        parts = pixels.split(1) if pixels.device.type == "cpu" else [pixels]
        frames = torch.cat([self._model.vision_model(part).last_hidden_state for part in parts])
        return [(frame, DynamicCache()) for frame in frames]
