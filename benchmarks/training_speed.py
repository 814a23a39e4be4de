"""Fine-tuning, against a stock Trainer with PEFT that encodes the frames for every pair."""

import tempfile
from pathlib import Path
from typing import Any

from benchmarks import stock
from benchmarks.harness import seconds
from benchmarks.random_models import drawn_example
from gpn.models import Models
from gpn.options import ModelOptions, TrainingOptions
from gpn.training.loop import train

_CLIPS = 10


def run() -> dict[str, Any]:
    examples = [drawn_example(seed) for seed in range(_CLIPS)]
    with tempfile.TemporaryDirectory() as folder:
        models = Models(ModelOptions(), Path(folder))
        trainee = models.backbone("pretrained").trainee(examples, TrainingOptions())
        pairs = sum(len(each.labels) for batch in trainee.recipe().batches for each in batch)
        # From an empty cache, so that encoding each clip once is counted.
        ours = pairs / seconds(lambda: list(train(trainee, models.device)))
        base = models.fetch(models.options.model).folder
        plain = stock.trained_per_second(base, models.device, examples[0])
    return {
        "device": models.device.describe(),
        "pairs_per_s": round(ours, 2),
        "stock_pairs_per_s": round(plain, 2),
        "times_as_fast": round(ours / plain, 1),
    }
