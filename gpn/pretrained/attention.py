"""Attention by whichever of PyTorch's ways is faster for its inputs."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface

# For a model whose decoder is always given a full mask, and whose images are not padded.
CPU_ATTENTION = "clipquiz"


def attend(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    mask: Tensor | None = None,
    scale: float | None = None,
) -> Tensor:
    """Take [batch, heads, length, width], and return [batch, length, heads, width]."""
    batch, heads, length, width = query.shape
    # The fused kernel uses no bfloat16 hardware on a CPU, and copies keys that heads share.
    if key.shape[1] == heads and (query.dtype == torch.float32 or not query.is_cpu):
        return scaled_dot_product_attention(query, key, value, mask, scale=scale).transpose(1, 2)
    stacked = (query * (scale or width**-0.5)).reshape(batch, key.shape[1], -1, width)
    scores = stacked @ key.transpose(2, 3)
    if mask is not None:
        scores.view(batch, heads, length, -1).add_(mask)
    return (scores.softmax(-1) @ value).view(batch, heads, length, -1).transpose(1, 2)


def _for_transformers(
    module: nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: Tensor | None,
    scaling: float | None = None,
    **_: Any,
) -> tuple[Tensor, None]:
    return attend(query, key, value, attention_mask, scaling).contiguous(), None


AttentionInterface.register(CPU_ATTENTION, _for_transformers)
