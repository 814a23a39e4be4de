"""The training loop: mixed precision, a warm-up and decay, early stopping, and checkpoints."""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from more_itertools import sliced
from torch import Tensor

from gpn.backbone import Learner
from gpn.device import Device
from gpn.errors import ModelError
from gpn.memory import make_room
from gpn.training.checkpoint import Progress, resume, save

_CHECKPOINT_SECONDS = 30
_VALIDATE_EVERY = 100
_GPU_READS_EVERY = 10  # steps
_GENTLE_PACE = 0.1
_PATIENCE = 3  # validations without a new best


@dataclass(frozen=True)
class Step:
    number: int  # from 1
    total: int
    loss: float


def train(learner: Learner, device: Device, checkpoint: Path | None = None) -> Iterator[Step]:
    """Yield after each step. Given the same learner and checkpoint, go on where it stopped."""
    recipe = learner.recipe()
    total = len(recipe.batches)
    parameters = learner.parameters()
    gentle = set(recipe.gentle)
    groups: list[dict[str, Any]] = [
        {"params": [each for each in parameters if each not in gentle], "pace": 1.0},
        {"params": list(recipe.gentle), "pace": _GENTLE_PACE},
    ]
    optimizer = torch.optim.AdamW(groups, weight_decay=0.01, fused=True)
    scaler = torch.amp.GradScaler(device.torch_device.type, enabled=device.dtype == torch.float16)
    progress = resume(checkpoint, parameters, optimizer) if checkpoint else Progress()
    saved_at = time.monotonic()

    parts = 1  # of each batch, whose gradients are summed

    def backward(batch: Any) -> Tensor:
        nonlocal parts
        while True:
            try:
                return _backward(learner, batch, parts, device, scaler)
            except torch.OutOfMemoryError:
                pass  # the retry waits until the traceback has let go of its tensors
            optimizer.zero_grad()
            make_room(math.ceil(len(batch) / parts))
            parts *= 2

    unread: list[Tensor] = []
    while progress.done < total and progress.setbacks < _PATIENCE:
        number = progress.done = progress.done + 1
        for group in optimizer.param_groups:
            group["lr"] = recipe.learning_rate * group["pace"] * _schedule(number, total)
        unread.append(backward(recipe.batches[number - 1]))
        scaler.unscale_(optimizer)
        torch.nn.utils.clip_grad_norm_(parameters, 1.0)
        scaler.step(optimizer)
        scaler.update()
        optimizer.zero_grad()
        if device.is_gpu and number % _GPU_READS_EVERY and number < total:
            continue  # reading a loss would make the processor wait for the GPU
        losses, unread = torch.stack(unread).tolist(), []
        if not all(map(math.isfinite, losses)):
            raise ModelError(
                f"The loss became {sum(losses)} by step {number}. Lower the learning rate."
            )
        due = number % _VALIDATE_EVERY == 0 and number >= recipe.validate_from
        if recipe.validate and (due or number == total):
            progress.note_validation(recipe.validate(), parameters)
        if checkpoint and (number == total or time.monotonic() - saved_at > _CHECKPOINT_SECONDS):
            save(checkpoint, progress, parameters, optimizer)
            saved_at = time.monotonic()
        for step, loss in enumerate(losses, number - len(losses) + 1):
            yield Step(step, total, loss)

    for parameter, best in zip(parameters, progress.best, strict=False):
        parameter.data.copy_(best)


def _backward(learner: Learner, batch: Any, parts: int, device: Device, scaler: Any) -> Tensor:
    shares, size = [], math.ceil(len(batch) / parts)
    for part in sliced(batch, size):
        with device.autocast():
            share = torch.stack(list(learner.losses(part).values())).sum() * (
                len(part) / len(batch)
            )
        scaler.scale(share).backward()
        shares.append(share.detach())
    return torch.stack(shares).sum()


def _schedule(step: int, total: int) -> float:
    warm_up = max(1, total // 10)
    return min(step / warm_up, (total - step + 1) / (total - warm_up + 1))
