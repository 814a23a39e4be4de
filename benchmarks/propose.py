"""Ranked pairs for a clip, against the loop that a user of `transformers` would write."""

import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

import torch
from transformers import AutoModelForImageTextToText, AutoProcessor

from app.jobs import Job, open_job
from app.library import add_videos, request_add
from app.model_service import ModelService
from app.project import Project
from app.proposing import propose_all
from app.status import counts
from benchmarks.harness import seconds
from db import clips
from gpn.device import Device
from gpn.hub import fetch_model
from gpn.records import Clip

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


def run(videos: Path, stock_clips: int) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        project = Project(Path(folder))
        Job(project, request_add(project, [videos])).run(add_videos)
        service = ModelService(project)
        service.proposer(service.live_version())
        job = Job(project, open_job(project, "propose"))
        # From an empty cache: decoding, encoding, writing, pretesting, ranking and storing.
        total = seconds(partial(job.run, partial(propose_all, service)))
        with project.db.read() as connection:
            every = [service.clip(row) for row in clips.usable(connection)]
        stock = _stock_seconds(project.settings.model, service.models.device, every[:stock_clips])
        return {
            "device": service.models.device.describe(),
            "clips": len(every),
            "pairs_per_clip": round(counts(project)["pairs"]["pending"] / len(every), 1),
            "seconds_per_clip": round(total / len(every), 2),
            "stock_seconds_per_clip": round(stock, 1),
            "times_as_fast": round(stock * len(every) / total, 1),
        }


def _stock_seconds(name: str, device: Device, timed: Sequence[Clip]) -> float:
    """8 pairs on 3 frames, without image splitting: a `generate` for question, answer and check."""
    folder = fetch_model(name).folder
    processor = AutoProcessor.from_pretrained(folder, do_image_splitting=False)
    model = AutoModelForImageTextToText.from_pretrained(folder, dtype=device.dtype)
    model.to(device.torch_device)

    @torch.no_grad()
    def generate(frames: Sequence[Any], request: str, limit: int, start: str = "") -> str:
        content = [*({"type": "image"} for _ in frames), {"type": "text", "text": request}]
        turn = [{"role": "user", "content": content}]
        prompt = processor.apply_chat_template(turn, add_generation_prompt=True) + start
        inputs = processor(text=prompt, images=frames, return_tensors="pt")
        inputs = inputs.to(device.torch_device, device.dtype)
        output = model.generate(**inputs, max_new_tokens=limit, do_sample=False, use_cache=True)
        reply = processor.decode(output[0, inputs.input_ids.shape[1] :], skip_special_tokens=True)
        return (start + reply).strip()

    def write_pairs(clip: Clip) -> None:
        frames = clip.read_frames(clip.times(3))
        for stem in _STEMS:
            question = generate(frames, "Ask a question about the video.", 16, f" {stem}")
            answer = generate(frames, f"{question}\nGive a very brief answer.", 10)
            generate(frames, f"{question} Is the answer {answer}? Answer yes or no.", 1)

    generate(timed[0].read_frames(timed[0].times(3)), "Warm up.", 2)
    return fmean(seconds(partial(write_pairs, clip)) for clip in timed)
