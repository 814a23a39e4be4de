"""Tiny models of the real architectures, taught for a few seconds to talk about drawn scenes."""

import random
from pathlib import Path

import timm
import torch
import transformers
from torch.nn.functional import normalize

from benchmarks.random_models import TINY, drawn_example, save_random_models, tokenizer
from gpn.device import Device
from gpn.hub import fetch_model
from gpn.matcher import Matcher
from gpn.options import ModelOptions, TrainingOptions
from gpn.pretrained.backbone import PretrainedBackbone
from gpn.pretrained.language_model import LanguageModel
from gpn.pretrained.losses import gpn_losses
from gpn.pretrained.prompts import Prompts

EXACT_CPU = Device(torch.device("cpu"), torch.float32, "CPU")


def backbone_of(folder, cache, device=EXACT_CPU, matcher_folder=None):
    matcher_folder = matcher_folder or Path(folder).with_name("matcher")
    where = {"device": device, "cache_folder": cache}
    return PretrainedBackbone(
        LanguageModel(fetch_model(str(folder)), **where),
        Matcher(fetch_model(str(matcher_folder)), **where),
    )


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
    _make_neutral(options.ranking_model, folder / "neutral", examples[0].clip, folder / "features")
    return ModelOptions(str(folder / "taught"), str(folder / "neutral"))


def _make_neutral(folder, target, clip, cache):
    """Give every text an ordinary similarity to drawn frames, so that the pretester decides."""
    matcher = Matcher(fetch_model(folder), device=EXACT_CPU, cache_folder=cache)
    picture = normalize(matcher.frames.get(clip).mean(0), dim=0)
    other = torch.ones_like(picture) - picture.sum() * picture
    model = transformers.SiglipModel.from_pretrained(folder)
    model.text_model.head.weight.data *= 0.001
    model.text_model.head.bias.data = 0.085 * picture + normalize(other, dim=0)
    model.save_pretrained(target)
    transformers.AutoProcessor.from_pretrained(folder).save_pretrained(target)


def make_paper_models(folder):
    """A timm network, a detector and a T5 with random weights; returns their folders."""
    torch.manual_seed(0)
    timm.models.save_for_hf(
        timm.create_model("test_resnet"), folder / "frames", safe_serialization=True
    )
    config = transformers.YolosConfig(num_labels=3, num_detection_tokens=4, **TINY.encoder)
    transformers.YolosForObjectDetection(config).save_pretrained(folder / "detector")
    transformers.YolosImageProcessor().save_pretrained(folder / "detector")
    sizes = {"d_model": 16, "d_kv": 8, "d_ff": 16, "num_layers": 1, "num_heads": 2}
    config = transformers.T5Config(vocab_size=TINY.vocabulary, decoder_start_token_id=0, **sizes)
    transformers.T5ForConditionalGeneration(config).save_pretrained(folder / "t5")
    tokenizer().save_pretrained(folder / "t5")
    return {name: str(folder / name) for name in ("frames", "detector", "t5")}
