"""Frozen linear layers, with their weights in the layout that a CPU's fastest kernel reads."""

import warnings
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, cast

import torch
from scipy.linalg import hadamard
from torch import Tensor, nn

from gpn.device import Device

Product = Callable[[Tensor], Tensor]
_MIXED_TOGETHER = 32  # channels
_SMALLEST_FOR_INT8 = 256  # inputs; a narrower layer gains nothing
# PyTorch deprecates its int8 kernels, but has no others as fast on a CPU yet.
warnings.filterwarnings("ignore", module=__name__)


def pack_linear_layers(
    model: nn.Module,
    device: Device,
    *,
    learning: Collection[nn.Module] = (),
    sensitive: Collection[nn.Module] = (),
) -> None:
    """A backward pass can go through the `learning` ones only. `sensitive` ones avoid int8."""

    def pack(layer: nn.Linear) -> None:
        if kernel := _kernel_for(layer, device, layer in sensitive):
            layer.__class__ = _PackedLinear
            cast(_PackedLinear, layer).pack(kernel, keep_weight=layer in learning)

    with ThreadPoolExecutor(min(4, torch.get_num_threads())) as pool:  # each takes one core
        list(pool.map(pack, [part for part in model.modules() if type(part) is nn.Linear]))
    if device.int8:
        for each in model.parameters():  # lets go of the mapped file, all of which counts as memory
            each.data = each.data.clone()


def _kernel_for(layer: nn.Linear, device: Device, sensitive: bool) -> Callable[..., Product] | None:
    if device.is_gpu:
        return None
    if device.dtype == torch.bfloat16:
        has_kernel = torch.backends.mkldnn.is_available()
        return _bfloat16 if has_kernel and torch.ops.mkldnn._is_mkldnn_bf16_supported() else None
    if not device.int8 or min(layer.weight.shape) < _SMALLEST_FOR_INT8:
        return None
    return _float16 if sensitive or layer.in_features % _MIXED_TOGETHER else _int8


class _PackedLinear(nn.Linear):
    def pack(self, kernel: Callable[..., Product], *, keep_weight: bool) -> None:
        bias = None if self.bias is None else self.bias.detach().clone()
        self._product, self._kernel = kernel(self.weight.detach(), bias), kernel
        if keep_weight:
            narrow = self.weight.detach().bfloat16()  # half the memory, until training needs it
            self._way_back = cache(lambda: kernel(narrow.T.contiguous().float(), None))
        if not (keep_weight and kernel is _bfloat16):
            self.weight = nn.Parameter(self.weight.new_empty(0), requires_grad=False)

    def forward(self, input: Tensor) -> Tensor:
        if not input.requires_grad:
            return self._product(input)
        if self._kernel is _bfloat16:
            return super().forward(input)
        return cast(Tensor, _Frozen.apply(input, self._product, self._way_back()))


class _Frozen(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, input: Tensor, product: Product, transposed: Product) -> Tensor:
        context.transposed = transposed
        return product(input)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None, None]:
        return context.transposed(gradients[0]), None, None


def _bfloat16(weight: Tensor, bias: Tensor | None) -> Product:
    packed = torch.ops.mkldnn._reorder_linear_weight(weight, 16)
    return lambda input: torch.ops.mkldnn._linear_pointwise(
        input.bfloat16(), packed, bias, "none", [], ""
    )


def _float16(weight: Tensor, bias: Tensor | None) -> Product:
    """Only the stored weights are narrow. The sums are in float32."""
    packed = torch.ops.quantized.linear_prepack_fp16(weight, bias)
    return lambda input: torch.ops.quantized.linear_dynamic_fp16(input, packed)


def _int8(weight: Tensor, bias: Tensor | None) -> Product:
    """Each token has a scale of its own, so that no result depends on its neighbours."""
    mixed = _mixed(weight)
    # Weights get seven bits: with eight, AVX2's pairwise sums would overflow.
    steps = _largest(mixed)[:, 0].double() / 63
    rounded = torch.quantize_per_channel(mixed, steps, steps.long() * 0, 0, torch.qint8)
    packed = torch.ops.quantized.linear_prepack(rounded, None)

    def product(input: Tensor) -> Tensor:
        scales = _largest(mixed := _mixed(input))
        output = torch.ops.quantized.linear_with_input_q_dq_qweight_dq_output_fp32(
            mixed.div_(scales), 1 / 127, 128, packed
        )
        if bias is None:
            return cast(Tensor, output.mul_(scales))
        return torch.addcmul(bias, output, scales, out=output)

    return product


_ROTATION = torch.tensor(hadamard(_MIXED_TOGETHER) / _MIXED_TOGETHER**0.5, dtype=torch.float32)


def _mixed(rows: Tensor) -> Tensor:
    """Spread outliers over their neighbours. Done to both factors, it changes no product."""
    return (rows.reshape(-1, _MIXED_TOGETHER) @ _ROTATION).view(rows.shape)


def _largest(rows: Tensor) -> Tensor:
    most, least = rows.amax(-1, keepdim=True), rows.amin(-1, keepdim=True)
    return torch.maximum(most, -least).clamp_(min=1e-20)
