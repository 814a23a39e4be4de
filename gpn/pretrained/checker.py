"""A second model, which answers short questions about single frames. Its mistakes are its own."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from operator import itemgetter

import torch
from more_itertools import sliced
from torch import Tensor

from gpn.device import Device
from gpn.feature_cache import FRAMES_PER_CLIP
from gpn.hub import ModelFiles
from gpn.packed_layers import pack_linear_layers
from gpn.pretrained import blip
from gpn.records import Clip
from gpn.text import content_words

FrameQuestion = tuple[int, str]  # a frame's index, and a question

_MAX_TOKENS = 35  # as BLIP was trained
_QUESTIONS_PER_BATCH = 96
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
        # The answer's first token has outliers too large for int8.
        pack_linear_layers(self._model, device, sensitive=list(self._model.text_decoder.modules()))
        self._yes, self._no = (self._tokens(word)[0] for word in ("yes", "no"))
        # At a megabyte a frame, these are not worth keeping on disk.
        self._frames = lru_cache(maxsize=2)(self._encode_frames)

    @torch.no_grad()
    def replies(self, clip: Clip, asked: Sequence[FrameQuestion]) -> dict[FrameQuestion, Reply]:
        replies: dict[FrameQuestion, Reply] = {}
        for batch in sliced(sorted(set(asked)), _QUESTIONS_PER_BATCH):
            by_frame = [
                (self._frames(clip)[frame], [self._question_tokens(text) for _, text in own])
                for frame, own in groupby(batch, key=itemgetter(0))
            ]
            logits = blip.first_word_logits(self._model, by_frame)
            replies |= zip(batch, self._replies(logits), strict=True)
        return replies

    def _question_tokens(self, question: str) -> list[int]:
        return self._processor.tokenizer.encode(
            question, truncation=True, max_length=_MAX_TOKENS, split_special_tokens=True
        )

    def _replies(self, logits: Tensor) -> list[Reply]:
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
    def _encode_frames(self, clip: Clip) -> list[blip.Seen]:
        pixels = self._processor.image_processor(
            clip.read_frames(clip.times(FRAMES_PER_CLIP)),
            input_data_format="channels_last",
            return_tensors="pt",
        ).pixel_values.to(self._model.device, self._model.dtype)
        # One frame at a time stays in a processor's cache.
        parts = pixels.split(1) if pixels.device.type == "cpu" else [pixels]
        return [frame for part in parts for frame in blip.see(self._model, part)]
