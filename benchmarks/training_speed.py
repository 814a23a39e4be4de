"""Fine-tuning, against a stock Trainer with PEFT that encodes the frames for every pair."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, get_peft_model
from transformers import AutoModelForImageTextToText, AutoProcessor, Trainer, TrainingArguments

from benchmarks.harness import seconds
from benchmarks.random_models import drawn_example
from gpn.device import Device
from gpn.models import Models
from gpn.options import ModelOptions, TrainingOptions
from gpn.records import Clip, Example, Pair
from gpn.training.loop import train

_CLIPS = 10
_STOCK_PAIRS = 4


def run() -> dict[str, Any]:
    examples = [drawn_example(seed) for seed in range(_CLIPS)]
    with tempfile.TemporaryDirectory() as folder:
        models = Models(ModelOptions(), Path(folder))
        trainee = models.backbone("pretrained").trainee(examples, TrainingOptions())
        pairs = sum(len(each.labels) for batch in trainee.recipe().batches for each in batch)
        # From an empty cache, so that encoding each clip once is counted.
        ours = pairs / seconds(lambda: list(train(trainee, models.device)))
        base = models.fetch(models.options.model).folder
        stock = _stock_pairs_per_second(base, models.device, examples[0], folder)
    return {
        "device": models.device.describe(),
        "pairs_per_s": round(ours, 2),
        "stock_pairs_per_s": round(stock, 2),
        "times_as_fast": round(ours / stock, 1),
    }


def _stock_pairs_per_second(base: Path, device: Device, example: Example, folder: str) -> float:
    """On three frames, without image splitting, and with a loss on the pair's text only."""
    processor = AutoProcessor.from_pretrained(base, do_image_splitting=False)
    model = get_peft_model(
        AutoModelForImageTextToText.from_pretrained(base, dtype=device.dtype),
        LoraConfig(r=16, lora_alpha=32, target_modules=r".*text_model.*_proj"),
    )

    def collate(samples: Sequence[tuple[Clip, Pair]]) -> Any:
        texts, frames = [], [clip.read_frames(clip.times(3)) for clip, _ in samples]
        for _, pair in samples:
            shown = [*[{"type": "image"}] * 3, {"type": "text", "text": pair.question}]
            said = [{"type": "text", "text": pair.answer}]
            turns = [{"role": "user", "content": shown}, {"role": "assistant", "content": said}]
            texts.append(processor.apply_chat_template(turns))
        inputs = processor(text=texts, images=frames, padding=True, return_tensors="pt")
        pictured = inputs.input_ids == model.config.image_token_id
        return {**inputs.to(device.dtype), "labels": inputs.input_ids.masked_fill(pictured, -100)}

    samples = [(example.clip, label.pair) for label in example.labels]

    def timed(count: int) -> float:
        arguments = TrainingArguments(
            folder,
            per_device_train_batch_size=8 if device.is_gpu else 1,
            num_train_epochs=1,
            use_cpu=not device.is_gpu,
            bf16=device.dtype == torch.bfloat16,
            remove_unused_columns=False,
            save_strategy="no",
            report_to="none",
            disable_tqdm=True,
        )
        trainer = Trainer(model, arguments, collate, train_dataset=(samples * count)[:count])
        trainer.callback_handler.callbacks[1:] = []  # they print
        return count / seconds(trainer.train)

    timed(1)
    return timed(_STOCK_PAIRS * (16 if device.is_gpu else 1))
