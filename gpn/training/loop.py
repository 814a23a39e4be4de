"""The training loop: mixed precision, a warm-up and decay, and checkpoints to resume from."""

import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors.torch import load, save_file
from torch.nn import Parameter

from gpn.backbone import Trainee
from gpn.device import Device
from gpn.errors import ModelError
from gpn.files import atomic_path
from gpn.records import Example

_CHECKPOINT_SECONDS = 30


@dataclass(frozen=True)
class Step:
    number: int  # from 1
    total: int
    loss: float


def train(
    trainee: Trainee, examples: Sequence[Example], device: Device, checkpoint: Path | None = None
) -> Iterator[Step]:
    """Yield after each step. Given the same examples and checkpoint, go on where it stopped."""
    recipe = trainee.recipe(examples)
    total = len(recipe.batches)
    parameters = trainee.parameters()
    optimizer = torch.optim.AdamW(parameters, weight_decay=0.01, fused=True)
    scaler = torch.amp.GradScaler(device.torch_device.type, enabled=device.dtype == torch.float16)
    done = _resume(checkpoint, parameters, optimizer) if checkpoint and checkpoint.exists() else 0
    saved_at = time.monotonic()

    for number in range(done + 1, total + 1):
        optimizer.param_groups[0]["lr"] = recipe.learning_rate * _schedule(number, total)
        with device.autocast():
            loss = torch.stack(list(trainee.losses(recipe.batches[number - 1]).values())).sum()
        scaler.scale(loss).backward()
        scaler.unscale_(optimizer)
        torch.nn.utils.clip_grad_norm_(parameters, 1.0)
        scaler.step(optimizer)
        scaler.update()
        optimizer.zero_grad()
        if not math.isfinite(value := loss.item()):
            raise ModelError(f"The loss became {value} at step {number}. Lower the learning rate.")
        if checkpoint and (number == total or time.monotonic() - saved_at > _CHECKPOINT_SECONDS):
            _save(checkpoint, number, parameters, optimizer)
            saved_at = time.monotonic()
        yield Step(number, total, value)


def _schedule(step: int, total: int) -> float:
    warm_up = max(1, total // 10)
    return min(step / warm_up, (total - step + 1) / (total - warm_up + 1))


def _save(
    path: Path, done: int, parameters: Sequence[Parameter], optimizer: torch.optim.Optimizer
) -> None:
    tensors = {"done": torch.tensor(done)}
    for index, parameter in enumerate(parameters):
        state = {"weight": parameter.detach(), **optimizer.state[parameter]}
        tensors |= {f"{index}.{name}": value.contiguous() for name, value in state.items()}
    with atomic_path(path) as scratch:
        save_file(tensors, scratch)


def _resume(path: Path, parameters: Sequence[Parameter], optimizer: torch.optim.Optimizer) -> int:
    tensors = load(path.read_bytes())
    done = int(tensors.pop("done"))
    for key, value in tensors.items():
        index, name = key.split(".")
        parameter = parameters[int(index)]
        if name == "weight":
            parameter.data.copy_(value)
        else:
            optimizer.state[parameter][name] = value.to(parameter.device, copy=True)
    return done
