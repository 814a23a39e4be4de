"""Faster kernels for a frozen model in bfloat16 on a CPU. They compute the same functions."""

from collections.abc import Collection
from typing import Any, cast

import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface, PreTrainedModel

from gpn.pretrained.adapters import adapted_layers

_MATMUL_ATTENTION = "clipquiz_matmul"


def speed_up(model: PreTrainedModel) -> None:
    """For a model whose decoder is always given a full mask, and whose images are not padded."""
    if model.device.type == "cpu":
        model.set_attn_implementation(_MATMUL_ATTENTION)
    learning = [*adapted_layers(model.get_decoder()).values(), model.get_output_embeddings()]
    pack_linear_layers(model, on_the_way_back=learning)


def pack_linear_layers(model: PreTrainedModel, on_the_way_back: Collection[nn.Module] = ()) -> None:
    """Free the original weights, but for those of the layers that a backward pass goes through."""
    for part in model.modules() if _has_onednn_bfloat16(model) else ():
        if type(part) is nn.Linear:
            part.__class__ = _PackedLinear
            cast(_PackedLinear, part).pack()
            if part not in on_the_way_back:
                part.weight = nn.Parameter(part.weight.new_empty(0), requires_grad=False)


def _has_onednn_bfloat16(model: PreTrainedModel) -> bool:
    if model.device.type != "cpu" or model.dtype != torch.bfloat16:
        return False
    return torch.backends.mkldnn.is_available() and torch.ops.mkldnn._is_mkldnn_bf16_supported()


class _PackedLinear(nn.Linear):
    """Keeps its weight in the CPU kernel's own layout, which is otherwise made on every call."""

    def pack(self) -> None:
        self.packed = torch.ops.mkldnn._reorder_linear_weight(self.weight.detach(), 16)

    def forward(self, input: Tensor) -> Tensor:
        if input.requires_grad:
            return super().forward(input)
        return torch.ops.mkldnn._linear_pointwise(
            input.to(self.weight.dtype), self.packed, self.bias, "none", [], ""
        )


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


def _matmul_attention(
    module: nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: Tensor | None,
    scaling: float | None = None,
    **_: Any,
) -> tuple[Tensor, None]:
    return attend(query, key, value, attention_mask, scaling).contiguous(), None


AttentionInterface.register(_MATMUL_ATTENTION, _matmul_attention)
