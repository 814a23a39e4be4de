"""Tiny models of the real architectures, taught for a few seconds to talk about drawn scenes."""

import random

import torch

from benchmarks.random_models import TINY, drawn_example, save_random_models
from gpn.device import Device
from gpn.hub import fetch_model
from gpn.options import TrainingOptions
from gpn.pretrained.backbone import PretrainedBackbone
from gpn.pretrained.losses import gpn_losses
from gpn.pretrained.prompts import Prompts

EXACT_CPU = Device(torch.device("cpu"), torch.float32, "CPU")


def backbone_of(folder, cache, device=EXACT_CPU):
    return PretrainedBackbone(fetch_model(str(folder)), device=device, cache_folder=cache)


def make_tiny_models(folder):
    options = save_random_models(folder, TINY)
    model = backbone_of(options.model, folder / "features").model
    examples = [drawn_example(seed) for seed in range(100, 114)]
    optimizer = torch.optim.Adam(model.model.requires_grad_().parameters(), 3e-3)
    for example in random.Random(0).choices(examples, k=250):
        prompts = Prompts(model, model.tree(), example.clip)
        losses = gpn_losses([(prompts, label) for label in example.labels], TrainingOptions())
        sum(losses.values()).backward()
        optimizer.step()
        optimizer.zero_grad()
    model.model.save_pretrained(folder / "taught")
    model.processor.save_pretrained(folder / "taught")
    return type(options)(str(folder / "taught"), options.ranking_model)
