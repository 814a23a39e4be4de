"""BLIP's forward pass, on its own layers, for many short questions about a few frames.

The stock pass pads the questions, and copies a frame's keys and values for each of them.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from gpn.pretrained.attention import attend

Seen = list[tuple[Tensor, Tensor]]  # a frame's keys and values, for each layer of the text encoder


def see(model: Any, pixels: Tensor) -> list[Seen]:
    vision = model.vision_model
    states = vision.embeddings(pixels)
    for layer in vision.encoder.layers:
        own = layer.self_attn
        joined = _by_head(own.qkv(layer.layer_norm1(states)), 3 * own.num_heads)
        query, key, value = joined.chunk(3, 1)
        mixed = attend(query, key, value)
        states = states + own.projection(mixed.flatten(2))
        states = states + layer.mlp(layer.layer_norm2(states))
    states = vision.post_layernorm(states)
    across = [layer.crossattention.self for layer in model.text_encoder.encoder.layer]
    return [[_keys_and_values(each, frame) for each in across] for frame in states.split(1)]


def first_word_logits(model: Any, asked: Sequence[tuple[Seen, Sequence[list[int]]]]) -> Tensor:
    """Return [questions, vocabulary], for each frame's tokenised questions in turn."""
    questions = [question for _, own in asked for question in own]
    tokens = torch.tensor([token for each in questions for token in each], device=model.device)
    lengths = torch.tensor(list(map(len, questions)))
    # Tokens lie end to end. Only attention within a question needs them as a padded table.
    real = torch.arange(int(lengths.max())) < lengths[:, None]
    filled = real.flatten().nonzero()[:, 0].to(model.device)
    table = (real.flatten().cumsum(0) - 1).to(model.device)
    padding = torch.where(real, 0.0, -torch.inf)[:, None, None].to(model.device, model.dtype)

    def within_questions(own: Any, queries: Tensor, states: Tensor) -> Tensor:
        keys, values = (
            _by_head(part(states)[table].unflatten(0, real.shape), own.num_attention_heads)
            for part in (own.key, own.value)
        )
        return attend(_by_head(queries, own.num_attention_heads), keys, values, padding).flatten(2)

    encoder, tokens_by_frame = model.text_encoder, [sum(map(len, own)) for _, own in asked]
    read = encoder.embeddings(tokens[None], position_ids=filled[None] % real.shape[1])[0]
    for index, layer in enumerate(encoder.encoder.layer):
        own, across = layer.attention.self, layer.crossattention.self
        mixed = within_questions(own, own.query(read)[table].unflatten(0, real.shape), read)
        read = layer.attention.output(mixed.flatten(0, 1)[filled], read)
        queries = _by_head(across.query(read)[None], across.num_attention_heads)
        looked = [
            attend(part, *frame[index])[0].flatten(1)
            for part, (frame, _) in zip(queries.split(tokens_by_frame, 2), asked, strict=True)
        ]
        read = layer.feed_forward_chunk(layer.crossattention.output(torch.cat(looked), read))

    decoder = model.text_decoder
    reply = decoder.bert.embeddings(tokens.new_full((1, 1), model.decoder_start_token_id))
    reply = reply.expand(len(questions), -1, -1)
    for layer in decoder.bert.encoder.layer:
        own, across = layer.attention.self, layer.crossattention.self
        reply = layer.attention.output(own.value(reply), reply)  # one token attends to itself
        mixed = within_questions(across, across.query(reply), read)
        reply = layer.feed_forward_chunk(layer.crossattention.output(mixed, reply))
    return decoder.cls(reply[:, 0]).float()


def _keys_and_values(attention: Any, states: Tensor) -> tuple[Tensor, Tensor]:
    keys, values = (
        _by_head(part(states), attention.num_attention_heads).contiguous()
        for part in (attention.key, attention.value)
    )
    return keys, values


def _by_head(states: Tensor, heads: int) -> Tensor:
    return states.unflatten(-1, (heads, -1)).transpose(1, 2)
