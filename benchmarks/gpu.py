"""The real-size networks on the best device there is. Random weights, so no download."""

import itertools
import tempfile
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import torch

from benchmarks.harness import seconds
from benchmarks.random_models import REAL, Size, drawn_example, save_random_models
from benchmarks.stories import Story
from gpn.agreement import DEFAULT_WEIGHTS, Ranker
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
    return {"device": models.device.describe(), **figures}


def _example(seed: int) -> Example:
    told = Story.random(seed).dialog("")
    rounds = tuple(Turn(turn["question"], turn["answer"], "human") for turn in told["dialog"])
    dialog = Dialog(rounds, Turn(DESCRIBE, told["summary"], "human"))
    return replace(drawn_example(seed), dialogs=(dialog,))


def _measure(models: Models, name: str, examples: Sequence[Example], steps: int) -> dict[str, Any]:
    on_cuda, backbone = models.device.torch_device.type == "cuda", models.either_backbone(name)
    for example in examples:
        backbone.encode(example.clip)
    if on_cuda:
        torch.cuda.reset_peak_memory_stats()
    trainee: Any = backbone.trainee(examples, TrainingOptions(epochs=_WARM_UP + steps))
    run = itertools.islice(train(trainee, models.device), _WARM_UP + steps)
    timed = [(time.perf_counter(), step.loss) for step in run]

    def propose(example: Example) -> None:
        if name in DIALOG_BACKBONES:
            trainee.converse({example.clip: Dialog()}, ROUNDS)
            return
        # Random weights seldom finish a question, so known pairs stand in for the drafts.
        proposer = Proposer(trainee, Ranker(DEFAULT_WEIGHTS[name]))
        proposer.drafts([example.clip])
        proposer.score({example.clip: [label.pair for label in example.labels]})

    _, *warm = (seconds(partial(propose, example)) for example in examples[:3])
    return {
        "seconds_per_clip": round(sum(warm) / len(warm), 2),
        "steps_per_s": round(steps / (timed[-1][0] - timed[_WARM_UP - 1][0]), 1),
        "first_loss": round(timed[0][1], 2),
        "last_loss": round(timed[-1][1], 2),
        "peak_gpu_mb": torch.cuda.max_memory_allocated() // 10**6 if on_cuda else None,
    }
