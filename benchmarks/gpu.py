"""The real-size networks on the best device there is. Random weights, so no download."""

import itertools
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

import torch
from torch.utils.flop_counter import FlopCounterMode

from benchmarks import stock
from benchmarks.harness import seconds
from benchmarks.random_models import REAL, Size, drawn_example, save_random_models
from benchmarks.stories import Story
from gpn.agreement import DEFAULT_WEIGHTS, Ranker
from gpn.device import Device
from gpn.models import Models
from gpn.options import DIALOG_BACKBONES, TRAITS, TrainingOptions
from gpn.proposer import Proposer
from gpn.records import DESCRIBE, ROUNDS, Dialog, Example, Turn
from gpn.training.loop import train

_CLIPS = 6
_WARM_UP = 10  # steps


def run(steps: int, size: Size = REAL) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        models = Models(save_random_models(Path(folder), size), Path(folder, "features"))
        examples = [_example(seed) for seed in range(_CLIPS)]
        figures = {name: _measure(models, name, examples, steps) for name in TRAITS}
        base, device, ours = Path(models.options.model), models.device, figures["pretrained"]
        compared = examples[: 4 if device.is_gpu else 1]
        plain = stock.seconds_per_clip(base, device, [each.clip for each in compared], 32)
        trained = stock.trained_per_second(base, device, examples[0])
    # The baselines encode frames as they go, so ours pay for that too: once a clip.
    encoding = ours["encoding_seconds_per_clip"]
    clip_trained_in = 1 / (ours["batch"] * ours["steps_per_s"]) + encoding / TrainingOptions.epochs
    ours["times_as_fast_as_stock"] = {
        "proposing": round(plain / (ours["seconds_per_clip"] + encoding), 1),
        "training": round(len(examples[0].labels) / clip_trained_in / trained, 1),
    }
    return {"device": device.describe(), **figures}


def share_of_peak(work: Callable[[], object], taken: float, device: Device) -> float:
    """Its arithmetic in the time taken, over what one large matrix product reaches."""
    with FlopCounterMode(display=False) as counter:
        work()
    side = 8192 if device.is_gpu else 512
    square = torch.randn(side, side, device=device.torch_device, dtype=device.dtype)
    fastest = min(seconds(lambda: (square @ square)[0, 0].item()) for _ in range(5))
    return counter.get_total_flops() / taken / (2 * side**3 / fastest)


def _example(seed: int) -> Example:
    told = Story.random(seed).dialog("")
    rounds = tuple(Turn(turn["question"], turn["answer"], "human") for turn in told["dialog"])
    dialog = Dialog(rounds, Turn(DESCRIBE, told["summary"], "human"))
    return replace(drawn_example(seed), dialogs=(dialog,))


def _measure(models: Models, name: str, examples: Sequence[Example], steps: int) -> dict[str, Any]:
    on_cuda, backbone = models.device.torch_device.type == "cuda", models.either_backbone(name)
    _, *encoding = (seconds(partial(backbone.encode, example.clip)) for example in examples)
    if on_cuda:
        torch.cuda.reset_peak_memory_stats()
    trainee: Any = backbone.trainee(examples, TrainingOptions(epochs=_WARM_UP + steps))
    batch = trainee.recipe().batches[0]
    run = itertools.islice(train(trainee, models.device), _WARM_UP + steps)
    timed = [(time.perf_counter(), step.loss) for step in run]

    def step() -> None:
        with models.device.autocast():
            torch.stack(list(trainee.losses(batch).values())).sum().backward()

    def propose(example: Example) -> None:
        if name in DIALOG_BACKBONES:
            trainee.converse({example.clip: Dialog()}, ROUNDS)
            return
        # Random weights seldom finish a question, so known pairs stand in for the drafts.
        proposer = Proposer(trainee, Ranker(DEFAULT_WEIGHTS[name]))
        proposer.drafts([example.clip])
        proposer.score({example.clip: [label.pair for label in example.labels]})

    _, *warm = (seconds(partial(propose, example)) for example in examples[:3])
    per_clip, per_step = fmean(warm), (timed[-1][0] - timed[_WARM_UP - 1][0]) / steps
    works: dict[str, tuple[Callable[[], None], float]] = {
        "proposing": (partial(propose, examples[3]), per_clip),
        "training": (step, per_step),
    }
    return {
        "seconds_per_clip": round(per_clip, 4),
        "encoding_seconds_per_clip": round(fmean(encoding), 4),
        "steps_per_s": round(1 / per_step, 2),
        "batch": len(batch),
        "first_loss": round(timed[0][1], 2),
        "last_loss": round(timed[-1][1], 2),
        "peak_gpu_mb": torch.cuda.max_memory_allocated() // 10**6 if on_cuda else None,
        # The counter does not know a CPU's packed kernels.
        "share_of_peak": {
            kind: round(share_of_peak(work, taken, models.device), 4)
            for kind, (work, taken) in works.items()
            if models.device.is_gpu
        },
    }
