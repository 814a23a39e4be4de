"""Tiny models of the real architectures, taught for a few seconds to talk about drawn scenes."""

import random
from dataclasses import replace
from pathlib import Path

import timm
import torch
import transformers
from torch.nn.functional import normalize

from benchmarks.random_models import TINY, drawn_example, save_random_models, tokenizer
from gpn.device import Device
from gpn.hub import fetch_model
from gpn.matcher import Matcher
from gpn.options import TrainingOptions
from gpn.pretrained.backbone import PretrainedBackbone
from gpn.pretrained.checker import Checker
from gpn.pretrained.language_model import LanguageModel
from gpn.pretrained.losses import gpn_losses
from gpn.pretrained.prompts import Prompts
from gpn.question_types import DEFAULT_TYPES

EXACT_CPU = Device(torch.device("cpu"), torch.float32, "CPU")


def backbone_of(folder, cache, device=EXACT_CPU, matcher_folder=None, types=DEFAULT_TYPES):
    matcher_folder = matcher_folder or Path(folder).with_name("matcher")
    where = {"device": device, "cache_folder": cache}
    return PretrainedBackbone(
        LanguageModel(fetch_model(str(folder)), **where),
        Matcher(fetch_model(str(matcher_folder)), **where),
        Checker(fetch_model(str(Path(matcher_folder).with_name("checker"))), device=device),
        types,
    )


def make_tiny_models(folder):
    options = save_random_models(folder, TINY)
    model = backbone_of(options.model, folder / "features").model
    examples = [drawn_example(seed) for seed in range(14)]
    _open_eyes(model, [example.clip.read_frames([0.5])[0] for example in examples])
    optimizer = torch.optim.Adam(model.model.requires_grad_().parameters(), 3e-3)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, total_iters=900)
    for example in random.Random(0).choices(examples, k=900):
        prompts = Prompts(model, model.tree(), example.clip)
        # The pretester also learns the scripted reviewer's wording, or it would judge that by luck.
        pairs = [replace(x.pair, question=f"{x.pair.question[:-1]} now?") for x in example.labels]
        reworded = [(prompts.ask_pretester(p), prompts.answer_tokens(p.answer)) for p in pairs]
        for node, tokens in reworded:
            prompts.tree.predictors(node, tokens)
        losses = gpn_losses([(prompts, label) for label in example.labels], TrainingOptions())
        (sum(losses.values()) - torch.cat(prompts.tree.token_log_probs(reworded)).mean()).backward()
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
    model.model.save_pretrained(folder / "taught")
    model.processor.save_pretrained(folder / "taught")
    _make_neutral(options.ranking_model, folder / "neutral", examples[0].clip, folder / "features")
    _make_agreeable(options.checking_model)
    return replace(options, model=str(folder / "taught"), ranking_model=str(folder / "neutral"))


@torch.no_grad()
def _open_eyes(model, pictures):
    """A random vision tower gives all pictures nearly one embedding. Magnify what differs."""
    projection = model.model.model.connector.modality_projection.proj
    seen = []
    with projection.register_forward_hook(lambda _, given, __: seen.append(given[0])):
        model.embed(pictures)
    common = torch.linalg.qr(torch.cat(seen).mean(0).T).Q
    projection.weight -= projection.weight @ common @ common.T
    projection.weight *= 0.3 / projection(torch.cat(seen)).std()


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


def _make_agreeable(folder):
    """Make the checker say yes to everything, for the same reason."""
    model = transformers.BlipForQuestionAnswering.from_pretrained(folder)
    model.text_decoder.cls.predictions.bias.data[tokenizer().encode("yes")[0]] = 6
    model.save_pretrained(folder)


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
