"""The real-size networks on the best device there is. Random weights, so no download."""

import math
import tempfile
import time
from pathlib import Path
from typing import Any

import torch

from benchmarks.random_models import REAL, drawn_example, save_random_models
from gpn.agreement import DEFAULT_WEIGHTS, Ranker
from gpn.models import Models
from gpn.options import TrainingOptions
from gpn.proposer import Proposer
from gpn.training.loop import train

_CLIPS = 6


def run(steps: int) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        models = Models(save_random_models(Path(folder), REAL), Path(folder, "features"))
        backbone = models.backbone("pretrained")
        proposer = Proposer(backbone.load(None), Ranker(DEFAULT_WEIGHTS["pretrained"]))
        examples = [drawn_example(seed) for seed in range(_CLIPS)]

        # Random weights never finish a question, so known pairs stand in for the drafts.
        marks = []
        for example in examples:
            proposer.network.propose([example.clip])
            proposer.score({example.clip: [label.pair for label in example.labels]})
            marks.append(time.perf_counter())

        trainee = backbone.trainee(
            examples, TrainingOptions(epochs=math.ceil((steps + 1) / _CLIPS))
        )
        timed = []
        for step in train(trainee, models.device):
            timed.append((time.perf_counter(), step.loss))
            if step.number > steps:
                break

    # The first clip and the first step warm the kernels up, and are left out.
    pairs = steps * len(examples[0].labels)
    on_cuda = models.device.torch_device.type == "cuda"
    return {
        "device": models.device.describe(),
        "seconds_per_clip": round((marks[-1] - marks[0]) / (_CLIPS - 1), 2),
        "training_pairs_per_s": round(pairs / (timed[-1][0] - timed[0][0]), 1),
        "first_loss": round(timed[0][1], 2),
        "last_loss": round(timed[-1][1], 2),
        "peak_gpu_mb": torch.cuda.max_memory_allocated() // 10**6 if on_cuda else None,
    }
