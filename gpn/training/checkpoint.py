"""How far a training run has come, in memory and on disk."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load
from safetensors.torch import save as as_bytes
from torch import Tensor
from torch.nn import Parameter
from torch.optim import Optimizer

from gpn.files import atomic_path


@dataclass
class Progress:
    done: int = 0
    setbacks: int = 0  # validations since the best one
    best_loss: float = math.inf
    best: list[Tensor] = field(default_factory=list)

    def note_validation(self, loss: float, parameters: Sequence[Parameter]) -> None:
        self.setbacks += 1
        if loss < self.best_loss:
            self.setbacks, self.best_loss = 0, loss
            self.best = [parameter.detach().clone() for parameter in parameters]


def save(
    path: Path, progress: Progress, parameters: Sequence[Parameter], optimizer: Optimizer
) -> None:
    counters = [progress.done, progress.setbacks, progress.best_loss]
    tensors = {"progress": torch.tensor(counters, dtype=torch.float64)}
    tensors |= {f"{index}.best": best for index, best in enumerate(progress.best)}
    for index, parameter in enumerate(parameters):
        state = {"weight": parameter.detach().clone(), **optimizer.state.get(parameter, {})}
        tensors |= {f"{index}.{name}": value.contiguous() for name, value in state.items()}
    with atomic_path(path) as scratch:
        scratch.write_bytes(as_bytes(tensors))


def resume(path: Path, parameters: Sequence[Parameter], optimizer: Optimizer) -> Progress:
    """Start again if there is no checkpoint, or only a damaged one."""
    try:
        tensors = load(path.read_bytes())
    except (FileNotFoundError, SafetensorError):
        return Progress()
    done, setbacks, best_loss = tensors.pop("progress").tolist()
    best = [tensors.pop(key) for i in range(len(parameters)) if (key := f"{i}.best") in tensors]
    for key, value in tensors.items():
        index, name = key.split(".")
        parameter = parameters[int(index)]
        if name == "weight":
            parameter.data.copy_(value)
        else:
            optimizer.state[parameter][name] = value.to(parameter.device, copy=True)
    return Progress(int(done), int(setbacks), best_loss, best)
