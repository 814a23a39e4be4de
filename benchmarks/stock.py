"""The baselines: what a user of `transformers` and PEFT would write. On a GPU they are batched."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from more_itertools import chunked
from peft import LoraConfig, get_peft_model
from transformers import AutoModelForImageTextToText, AutoProcessor, Trainer, TrainingArguments

from benchmarks.harness import seconds
from gpn.device import Device
from gpn.records import Clip, Example, Pair

_FRAMES = 3
_STEMS = (
    "What color",
    "How many",
    "Where is",
    "What is behind",
    "What is the",
    "Is the",
    "What kind of",
    "What happens",
)


def _load(base: Path, device: Device) -> tuple[Any, Any]:
    processor = AutoProcessor.from_pretrained(base, do_image_splitting=False, padding_side="left")
    model = AutoModelForImageTextToText.from_pretrained(base, dtype=device.dtype)
    return model.to(device.torch_device), processor


def _asking(text: str) -> dict[str, Any]:
    shown = [{"type": "image"}] * _FRAMES
    return {"role": "user", "content": [*shown, {"type": "text", "text": text}]}


def seconds_per_clip(base: Path, device: Device, clips: Sequence[Clip], batch: int = 0) -> float:
    """Eight pairs, with one `generate` each for the questions, the answers and the checks."""
    model, processor = _load(base, device)

    @torch.no_grad()
    def generate(
        frames: Sequence[Any], requests: Sequence[str], limit: int, starts: Sequence[str] = ()
    ) -> list[str]:
        starts = starts or [""] * len(requests)
        prompts = [
            processor.apply_chat_template([_asking(request)], add_generation_prompt=True) + start
            for request, start in zip(requests, starts, strict=True)
        ]
        inputs = processor(text=prompts, images=list(frames), padding=True, return_tensors="pt")
        inputs = inputs.to(device.torch_device, device.dtype)
        output = model.generate(**inputs, max_new_tokens=limit, do_sample=False, use_cache=True)
        replies = processor.batch_decode(
            output[:, inputs.input_ids.shape[1] :], skip_special_tokens=True
        )
        return [(start + reply).strip() for start, reply in zip(starts, replies, strict=True)]

    def write_pairs() -> None:
        read = [clip.read_frames(clip.times(_FRAMES)) for clip in clips]
        wanted = [(frames, f" {stem}") for frames in read for stem in _STEMS]
        for part in chunked(wanted, batch or (32 if device.is_gpu else 1)):
            frames, stems = zip(*part, strict=True)
            asked = generate(frames, ["Ask a question about the video."] * len(part), 16, stems)
            answers = generate(frames, [f"{q}\nGive a very brief answer." for q in asked], 10)
            pairs = zip(asked, answers, strict=True)
            generate(frames, [f"{q} Is the answer {a}? Answer yes or no." for q, a in pairs], 1)

    generate([clips[0].read_frames(clips[0].times(_FRAMES))], ["Warm up."], 2)
    return seconds(write_pairs) / len(clips)


def trained_per_second(base: Path, device: Device, example: Example) -> float:
    """One pair a sample, whose frames are encoded each time, with a loss on the text only."""
    model, processor = _load(base, device)
    lora = LoraConfig(r=16, lora_alpha=32, target_modules=r".*text_model.*_proj")
    model = get_peft_model(model, lora)

    def collate(samples: Sequence[tuple[Clip, Pair]]) -> Any:
        texts = [
            processor.apply_chat_template(
                [
                    _asking(pair.question),
                    {"role": "assistant", "content": [{"type": "text", "text": pair.answer}]},
                ]
            )
            for _, pair in samples
        ]
        frames = [clip.read_frames(clip.times(_FRAMES)) for clip, _ in samples]
        inputs = processor(text=texts, images=frames, padding=True, return_tensors="pt")
        pictured = inputs.input_ids == model.config.image_token_id
        return {**inputs.to(device.dtype), "labels": inputs.input_ids.masked_fill(pictured, -100)}

    samples = [(example.clip, label.pair) for label in example.labels]
    batch, steps = (8, 8) if device.is_gpu else (1, 4)

    def timed(count: int) -> float:
        with tempfile.TemporaryDirectory() as folder:
            arguments = TrainingArguments(
                folder,
                per_device_train_batch_size=batch,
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

    timed(batch)
    return timed(batch * steps)
