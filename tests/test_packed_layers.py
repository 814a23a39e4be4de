"""The CPU kernels, at a real layer's width: the tiny models are too narrow to use them."""

import copy
from dataclasses import replace

import pytest
import torch
from torch import nn

from gpn.packed_layers import pack_linear_layers
from tests.tiny_models import EXACT_CPU

pytestmark = pytest.mark.skipif(not torch.cpu.get_capabilities().get("avx2"), reason="needs AVX2")


def plain_and_packed(*roles):
    torch.manual_seed(0)
    packed = copy.deepcopy(plain := nn.Linear(768, 512).requires_grad_(False))
    pack_linear_layers(packed, replace(EXACT_CPU, int8=True), **dict.fromkeys(roles, (packed,)))
    return plain, packed


def tokens_with_outliers():
    tokens = torch.randn(2, 40, 768) * torch.logspace(-2, 2, 40)[:, None]
    tokens[..., 5] *= 30
    return tokens


def worst_error(found, wanted):
    return float(((found - wanted).norm(dim=-1) / wanted.norm(dim=-1)).max())


@pytest.mark.parametrize(("roles", "most"), [((), 0.03), (("sensitive",), 0.001)])
def test_every_token_comes_out_close_whatever_its_size(roles, most):
    plain, packed = plain_and_packed(*roles)
    tokens = tokens_with_outliers()
    assert 0 < worst_error(packed(tokens), plain(tokens)) < most


def test_a_tokens_result_does_not_depend_on_its_neighbours():
    _, packed = plain_and_packed()
    tokens = tokens_with_outliers()
    assert worst_error(packed(tokens[:1, :3]), packed(tokens)[:1, :3]) < 1e-3


def test_gradients_pass_through_a_frozen_layer():
    layers = plain_and_packed("learning")
    tokens, weights = tokens_with_outliers().requires_grad_(), torch.randn(2, 40, 512)
    wanted, found = (torch.autograd.grad(layer(tokens), tokens, weights)[0] for layer in layers)
    assert worst_error(found, wanted) < 0.03
